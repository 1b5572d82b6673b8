#include "backends/mcu/firmware/statements.h"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "base/text.h"

namespace tegula::aot {
namespace {

constexpr size_t kLongestComment = 72;
constexpr size_t kLongestLoopBody = 1024;
// With fewer, a loop saves too little to be worth its tables.
constexpr size_t kFewestRounds = 4;

struct Loop {
  size_t body = 1;
  size_t rounds = 1;

  size_t saved() const { return body * (rounds - 1); }
};

// The one that saves most, of those that start with the first statement.
Loop best_loop(std::span<const size_t> kinds) {
  Loop best;
  for (size_t body = 1; body <= kLongestLoopBody && body * kFewestRounds <= kinds.size(); ++body) {
    size_t end = body;
    while (end < kinds.size() && kinds[end] == kinds[end - body]) ++end;
    const Loop loop{body, end / body};
    if (loop.rounds >= kFewestRounds && loop.saved() > best.saved()) best = loop;
  }
  return best;
}

// A number that differs from round to round.
class Columns {
 public:
  std::string text_for(const std::vector<int64_t>& values) {
    const int64_t step = values.size() > 1 ? values[1] - values[0] : 0;
    bool is_linear = true;
    int64_t unit = 0;
    const int64_t least = std::ranges::min(values);
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      is_linear = is_linear && values[i] == values[0] + i * step;
      unit = std::gcd(unit, values[i] - least);
    }
    if (is_linear)
      return step == 0 ? std::to_string(values[0])
                       : fmt::format("{} + {} * round", values[0], step);
    std::vector<int64_t> column;
    for (const int64_t value : values) column.push_back((value - least) / unit);
    const auto known = std::ranges::find(columns_, column);
    const auto index = known - columns_.begin();
    if (known == columns_.end()) columns_.push_back(std::move(column));
    return fmt::format("{} + {} * (int32_t)row[{}]", least, unit, index);
  }

  // Declares `row`, if any number needs it.
  std::string declaration(const StoreTable& store) const {
    if (columns_.empty()) return "";
    int64_t most = 0;
    for (const std::vector<int64_t>& column : columns_)
      most = std::max(most, std::ranges::max(column));
    const int width = most <= UINT8_MAX ? 1 : most <= INT16_MAX ? 2 : 4;
    std::vector<uint8_t> table;
    for (size_t round = 0; round < columns_[0].size(); ++round) {
      for (const std::vector<int64_t>& column : columns_) {
        for (int byte = 0; byte < width; ++byte)
          table.push_back(static_cast<uint8_t>(column[round] >> 8 * byte));
      }
    }
    const char* const type = width == 1 ? "uint8_t" : width == 2 ? "tg_any_int16" : "tg_any_int32";
    return fmt::format("    const {0}* row = (const {0}*){1} + {2} * round;\n", type,
                       store(Bytes(std::move(table))), columns_.size());
  }

 private:
  std::vector<std::vector<int64_t>> columns_;
};

std::string loop_text(std::span<const Statement> statements, Loop loop, const StoreTable& store) {
  Columns columns;
  std::string body;
  for (size_t i = 0; i < loop.body; ++i) {
    size_t number = 0;
    for (const char letter : statements[i].pattern) {
      if (loop.rounds > 1 && (body.empty() || body.back() == '\n')) body += "  ";
      if (letter != '@') {
        body += letter;
        continue;
      }
      std::vector<int64_t> values;
      for (size_t round = 0; round < loop.rounds; ++round)
        values.push_back(statements[round * loop.body + i].numbers[number]);
      body += columns.text_for(values);
      ++number;
    }
  }
  if (loop.rounds == 1) return body;
  return fmt::format("  for (int32_t round = 0; round < {}; ++round) {{\n{}{}  }}\n", loop.rounds,
                     columns.declaration(store), body);
}

}  // namespace

std::string to_c(std::span<const Statement> statements, const StoreTable& store) {
  std::map<std::string_view, size_t> known;
  std::vector<size_t> kinds;
  for (const Statement& statement : statements)
    kinds.push_back(known.try_emplace(statement.pattern, known.size()).first->second);
  std::string text;
  for (size_t at = 0; at < statements.size();) {
    const Loop loop = best_loop(std::span(kinds).subspan(at));
    text += loop_text(statements.subspan(at), loop, store);
    at += loop.body * loop.rounds;
  }
  return text;
}

std::string comment_text(std::string_view name) {
  std::string text(name.substr(0, kLongestComment));
  for (char& letter : text) {
    const bool is_plain = letter >= ' ' && letter <= '~';
    if (!is_plain || letter == '*' || letter == '\\' || letter == '?' || letter == '@')
      letter = '_';
  }
  return name.size() > kLongestComment ? text + "..." : text;
}

}  // namespace tegula::aot
