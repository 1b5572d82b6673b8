#include "compiler/independent_rows.h"

#include <algorithm>

#include "base/table.h"
#include "base/text.h"
#include "graph/samples.h"
#include "import/size_trace.h"
#include "package_file/parameters.h"

namespace tegula {
namespace {

using importing::SizeTrace;
using importing::TracedResult;

// A context takes no larger batch.
constexpr int64_t kMostParts = 1 << 20;
// Of the constants that grow with the batch, such as a first state, at the longest import.
constexpr int64_t kMostGrownElements = 1 << 22;

// Every import has the same weights, which are hashed once.
uint64_t hash_of(const Constant& constant) {
  const Bytes hash = constant.form(
      {"hash", {}}, [&] { return Bytes(std::vector{hash_bytes(constant.decoded().span())}); });
  return hash.as<uint64_t>()[0];
}

// What a node does to one part of the batch.
struct PartWork {
  std::string layer;
  std::vector<uint8_t> description;
};

class PartDescriber {
 public:
  PartDescriber(const Graph& graph, std::vector<std::optional<SampleAxis>> places, int64_t parts)
      : graph_(graph), places_(std::move(places)), parts_(parts) {}

  // Nothing if the node treats some part otherwise than the first.
  std::optional<std::vector<uint8_t>> describe(const Node& node) const {
    const std::optional<SampleAxis>& place = places_[node.outputs[0]];
    if (!place) return std::nullopt;
    const std::optional<Primitive> op = for_one_part(node, *place);
    if (!op) return std::nullopt;
    std::vector<uint8_t> bytes;
    append_bytes(bytes, op->index());
    append_bytes(bytes, hash_bytes(encode_primitive(*op).span()));
    add_tensor(bytes, graph_.output(node), place);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Tensor& input = graph_.input(node, i);
      append_bytes(bytes, node.inputs[i]);
      if (!input.is_constant()) continue;
      const std::optional<SampleAxis> own = place_in_constant(node, i, *place);
      const std::optional<uint64_t> hash =
          own ? hash_of_each_part(input, *own) : hash_of(input.data);
      if (!hash) return std::nullopt;
      append_bytes(bytes, *hash);
      add_tensor(bytes, input, own);
    }
    return bytes;
  }

 private:
  void add_tensor(std::vector<uint8_t>& bytes, const Tensor& tensor,
                  std::optional<SampleAxis> place) const {
    Shape shape = tensor.shape;
    if (place) {
      shape[place->axis] /= parts_;
      append_bytes(bytes, *place);
    }
    for (const int64_t size : shape) append_bytes(bytes, size);
    append_bytes(bytes, tensor.scale);
    append_bytes(bytes, tensor.zero_point);
  }

  // Only these two primitives hold the batch's size.
  std::optional<Primitive> for_one_part(const Node& node, SampleAxis place) const {
    Primitive op = node.op;
    if (auto* reshape = std::get_if<Reshape>(&op)) reshape->shape[place.axis] /= parts_;
    auto* copy = std::get_if<StridedCopy>(&op);
    if (copy == nullptr) return op;
    const int64_t length = std::exchange(copy->shape[place.axis], 0);
    for (size_t i = 0; i < copy->boxes.size(); ++i) {
      StridedCopy::Box& box = copy->boxes[i];
      const bool copies_whole_axis =
          box.source_step[place.axis] == 1 &&
          graph_.input(node, i).shape[copy->source_axes[place.axis]] == length;
      if (std::exchange(box.size[place.axis], 0) != length ||
          !(copies_whole_axis || box.source_step[place.axis] == 0)) {
        return std::nullopt;
      }
    }
    return op;
  }

  // Where a constant input has elements of its own for each part.
  std::optional<SampleAxis> place_in_constant(const Node& node, size_t i, SampleAxis place) const {
    const Shape& shape = graph_.input(node, i).shape;
    const Shape& output = graph_.output(node).shape;
    const auto axis = static_cast<int64_t>(place.axis);
    int64_t own = -1;
    if (std::holds_alternative<Binary>(node.op) || std::holds_alternative<Float64>(node.op) ||
        std::holds_alternative<Select>(node.op)) {
      own = axis + std::ssize(shape) - std::ssize(output);
    } else if (const auto* copy = std::get_if<StridedCopy>(&node.op)) {
      if (copy->boxes[i].source_step[axis] != 0) own = copy->source_axes[axis];
    } else if (const auto* gather = std::get_if<Gather>(&node.op)) {
      if (axis < gather->batch_axes) own = axis;
    } else if (std::holds_alternative<MatMul>(node.op) && axis == 0) {
      own = 0;
    }
    if (own < 0 || shape[own] != output[axis]) return std::nullopt;
    return SampleAxis{static_cast<size_t>(own), place.outer};
  }

  std::optional<uint64_t> hash_of_each_part(const Tensor& constant, SampleAxis place) const {
    const ByteSpan all = constant.data.span();
    const size_t round = all.size() / (element_count(constant.shape, 0, place.axis) * place.outer);
    const size_t part = round / parts_;
    std::vector<uint8_t> first;
    for (size_t at = 0; at < all.size(); at += round) {
      const ByteSpan own = all.subspan(at, round);
      // Each part equals the next.
      if (!std::ranges::equal(own.first(round - part), own.subspan(part))) return std::nullopt;
      first.insert(first.end(), own.begin(), own.begin() + static_cast<int64_t>(part));
    }
    return hash_bytes(first);
  }

  const Graph& graph_;
  std::vector<std::optional<SampleAxis>> places_;
  int64_t parts_;
};

// What is kept of one import, since its weights may be large.
struct Probe {
  int64_t parts = 1;
  SizeTrace trace;
  std::vector<PartWork> work;
  int64_t largest_elements = 0;  // Of a computed tensor.
  int64_t constant_elements = 0;
};

Result<Probe> probe_with(const Graph& one, int64_t parts, const TracedImport& import) {
  ShapeSet shapes;
  for (const TensorId id : one.inputs) {
    Shape& shape = shapes.emplace_back(NamedShape{"", one.tensors[id].shape}).shape;
    if (!shape.empty()) shape[0] *= parts;
  }
  Probe probe{parts};
  TG_ASSIGN(const Graph graph,
            about(fmt::format("it does not compile for {} times the rows", with_commas(parts)),
                  import(shapes, probe.trace)));
  // Lowering takes short cuts at a size of 1, so only its trace is compared with the others.
  if (parts == 1) return probe;

  TG_ASSIGN(auto places, follow_samples(graph, parts));
  const PartDescriber describer(graph, std::move(places), parts);
  for (const Node& node : graph.nodes) {
    PartWork& work = probe.work.emplace_back(PartWork{describe(graph.layers[node.layer])});
    std::optional<std::vector<uint8_t>> description = describer.describe(node);
    if (!description) return fail("{} depends on a row's position", work.layer);
    work.description = std::move(*description);
    probe.largest_elements = std::max(probe.largest_elements, graph.output(node).elements());
  }
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.is_constant()) probe.constant_elements += tensor.elements();
  }
  for (const TracedResult& result : probe.trace.results) {
    const int64_t elements = element_count(result.shape);
    if (result.is_constant) probe.constant_elements += elements;
    if (!result.is_constant) probe.largest_elements = std::max(probe.largest_elements, elements);
  }
  for (const TensorId id : graph.inputs) {
    probe.largest_elements = std::max(probe.largest_elements, graph.tensors[id].elements());
  }
  return probe;
}

// Whether the values for 1, 2 and `parts` parts lie on a straight line.
template <typename T>
bool grow_in_step(const std::vector<T>& one, const std::vector<T>& two, const std::vector<T>& many,
                  int64_t parts) {
  for (size_t i = 0; i < one.size(); ++i) {
    const auto bits = [i](const std::vector<T>& list) { return std::bit_cast<int64_t>(list[i]); };
    const bool is_fixed = bits(one) == bits(two) && bits(one) == bits(many);
    if (!is_fixed && one[i] + (two[i] - one[i]) * static_cast<T>(parts - 1) != many[i])
      return false;
  }
  return true;
}

Status check_alike(const Probe& one, const Probe& two, const Probe& many) {
  const auto [ours, theirs] = std::ranges::mismatch(two.work, many.work, {}, &PartWork::description,
                                                    &PartWork::description);
  if (ours != two.work.end() || theirs != many.work.end()) {
    return fail("{} depends on the number of rows",
                (ours != two.work.end() ? ours : theirs)->layer);
  }
  const size_t count = one.trace.results.size();
  if (two.trace.results.size() != count || many.trace.results.size() != count) {
    return fail("which of its operators run depends on the number of rows");
  }
  for (size_t i = 0; i < count; ++i) {
    const TracedResult& a = one.trace.results[i];
    const TracedResult& b = two.trace.results[i];
    const TracedResult& c = many.trace.results[i];
    // A list that grows with the batch is no list of sizes, and the nodes that read it were
    // checked.
    const bool has_sizes = a.values.size() == b.values.size() && a.values.size() == c.values.size();
    if (a.shape.size() != b.shape.size() || a.shape.size() != c.shape.size() ||
        !grow_in_step(a.shape, b.shape, c.shape, many.parts) ||
        (has_sizes && !grow_in_step(a.values, b.values, c.values, many.parts))) {
      return fail("tensor {} depends on the number of rows", quoted_name(a.name));
    }
  }
  return {};
}

}  // namespace

Status prove_independent_rows(const Graph& graph, const TracedImport& import) {
  TG_ASSIGN(const Probe two, probe_with(graph, 2, import));
  TG_ASSIGN(const Probe one, probe_with(graph, 1, import));
  TG_ASSIGN(const Probe three, probe_with(graph, 3, import));
  TG_TRY(check_alike(one, two, three));

  // A slice such as x[:100] shows only past its end.
  const int64_t growth = std::max<int64_t>(three.constant_elements - two.constant_elements, 1);
  const int64_t most = std::min({kMostParts, kMostGrownElements / growth,
                                 kMaxElements / std::max<int64_t>(two.largest_elements, 1)});
  if (most <= three.parts) return {};
  TG_ASSIGN(const Probe longest, probe_with(graph, most, import));
  return check_alike(one, two, longest);
}

}  // namespace tegula
