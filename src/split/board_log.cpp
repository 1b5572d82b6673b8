#include "split/board_log.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace tegula::aot {
namespace {

uint64_t key_of_layers(const Graph& graph) {
  std::string text;
  for (const Layer& layer : graph.layers) text += fmt::format("{}\n{}\n", layer.name, layer.op);
  return hash_bytes(as_bytes(text));
}

uint64_t key_of(const Tensor& tensor) {
  return hash_bytes(as_bytes(fmt::format("{}\n{} {} {}", tensor.name, name_of(tensor.type),
                                         to_string(tensor.shape), to_string(tensor.source_axes))));
}

std::optional<uint64_t> from_hex(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, 16);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

class LogReader {
 public:
  explicit LogReader(const Graph& graph) : graph_(graph) {
    for (const TensorId id : graph.inputs) ids_.emplace(key_of(graph.tensors[id]), id);
    // Steps inside a layer may have the name of its output, which comes last.
    for (const Node& node : graph.nodes) {
      for (const TensorId id : node.outputs) {
        TensorId& known = ids_.try_emplace(key_of(graph.tensors[id]), id).first->second;
        if (std::ranges::count(graph.inputs, known) == 0) known = id;
      }
    }
  }

  // Gives whether the line makes sense.
  bool read(const std::vector<std::string>& words) {
    const auto first = words.size() > 1 ? from_hex(words[1]) : std::nullopt;
    const auto second = words.size() > 2 ? from_hex(words[2]) : std::nullopt;
    if (words[0] == "tg:run" && first) {
      log_.has_these_layers = *first == key_of_layers(graph_);
      return true;
    }
    if (!first || !second) return false;
    if (words[0] == "tg:cycles" && words.size() == 3 && words[2].size() == 8) {
      if (*first < graph_.layers.size()) log_.cycles[static_cast<LayerId>(*first)] += *second;
      return true;
    }
    if (words.size() != 4) return false;
    if (words[0] == "tg:tensor") return add_tensor(*first, *second, words[3]);
    return words[0] == "tg:values" && add_values(*first, *second, words[3]);
  }

  BoardLog log() && { return std::move(log_); }

 private:
  struct Entry {
    std::optional<TensorId> id;
    std::vector<int64_t> channels;  // That the board has.
    uint64_t next = 0;
  };

  bool add_tensor(uint64_t number, uint64_t key, std::string_view flags) {
    Entry& entry = entries_[number];
    const auto known = ids_.find(key);
    if (known == ids_.end()) return true;
    entry.id = known->second;
    const int64_t channels = graph_.tensors[known->second].channels();
    if (flags != "*" && std::ssize(flags) != channels) return false;
    for (int64_t i = 0; i < channels; ++i) {
      if (flags == "*" || flags[i] == '1') entry.channels.push_back(i);
    }
    return !entry.channels.empty();
  }

  // A tensor's lines follow on from each other, so a lost one shows.
  bool add_values(uint64_t number, uint64_t offset, std::string_view digits) {
    const auto found = entries_.find(number);
    if (found == entries_.end() || offset != found->second.next || digits.size() % 2 != 0)
      return false;
    Entry& entry = found->second;
    entry.next += digits.size() / 2;
    if (!entry.id) return true;
    const Tensor& tensor = graph_.tensors[*entry.id];
    LoggedTensor& logged = log_.tensors[*entry.id];
    logged.bytes.resize(tensor.bytes());
    logged.is_known.resize(tensor.bytes());
    const int64_t width = size_of(tensor.type);
    for (auto at = static_cast<int64_t>(offset); !digits.empty(); ++at, digits.remove_prefix(2)) {
      const int64_t element = at / width;
      const int64_t place = (element / std::ssize(entry.channels) * tensor.channels() +
                             entry.channels[element % entry.channels.size()]) *
                                width +
                            at % width;
      const std::optional<uint64_t> byte = from_hex(digits.substr(0, 2));
      if (!byte || place >= tensor.bytes()) return false;
      logged.bytes[place] = static_cast<uint8_t>(*byte);
      logged.is_known[place] = true;
    }
    return true;
  }

  const Graph& graph_;
  std::map<uint64_t, TensorId> ids_;  // By key.
  std::map<uint64_t, Entry> entries_;
  BoardLog log_;
};

}  // namespace

Legend::Legend(const Graph& graph)
    : graph_(graph), text_(fmt::format("tg:run {:x}\n", key_of_layers(graph))) {}

size_t Legend::number_of(TensorId id, const std::vector<bool>& channels) {
  const auto [known, is_new] = numbers_.try_emplace(id, numbers_.size());
  if (!is_new) return known->second;
  std::string flags = channels.empty() ? "*" : "";
  for (const bool is_kept : channels) flags += is_kept ? '1' : '0';
  text_ +=
      fmt::format("tg:tensor {:x} {:x} {}\n", known->second, key_of(graph_.tensors[id]), flags);
  return known->second;
}

Result<BoardLog> read_board_log(std::string_view text, const Graph& graph) {
  std::optional<LogReader> reader;
  int64_t number = 0;
  int64_t damaged = 0;
  for (std::string line :
       split(replaced(replaced(std::string(text), "\r\n", "\n"), "\r", "\n"), '\n')) {
    ++number;
    const size_t start = line.find("tg:");
    if (start == std::string::npos) continue;
    // A console may end a line with a colour's code.
    line = line.substr(start, line.find_first_of("\t\x1b", start) - start);
    std::vector<std::string> words = split(line, ' ');
    std::erase(words, "");
    // A reset may cut a run off in the middle of a line.
    if (words[0] == "tg:run") {
      reader.emplace(graph);
      damaged = 0;
    }
    if (!reader) continue;
    if (words[0] == "tg:end" && damaged == 0) return std::move(*reader).log();
    if (words[0] == "tg:end") break;
    if (damaged == 0 && !reader->read(words)) damaged = number;
  }
  if (damaged > 0) return fail("line {} is damaged, or a line before it was lost", damaged);
  return fail("{}", reader ? "it ends before the run does"
                           : "it has no run of a model with its hook on, which starts with tg:run");
}

}  // namespace tegula::aot
