// Small models that no exporter writes, and the importers' limits.
#include <flatbuffers/flatbuffers.h>

#include "base/text.h"
#include "compiler/source.h"
#include "import/tflite/import.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

using Text = std::string;

constexpr const char* kWorkLimit = "past the limit of 536,870,912 units of work";
constexpr const char* kOperatorLimit = "past the limit of 1,000,000 operators";

Text repeated(const Text& text, int count) {
  Text all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

// ONNX, by the field numbers of onnx.proto.

Text varint(uint64_t value) {
  Text text;
  for (; value >= 128; value >>= 7) text += static_cast<char>(value | 128);
  return text + static_cast<char>(value);
}
Text number(int64_t tag, int64_t value) { return varint(tag << 3) + varint(value); }
Text field(int64_t tag, const Text& content) {
  return varint(tag << 3 | 2) + varint(content.size()) + content;
}

Text node(const Text& op, const Text& inputs, const Text& output, const Text& attributes = "") {
  Text text = field(4, op) + field(2, output) + attributes;
  for (const Text& name : split(inputs, ',')) text += field(1, name);
  return field(1, text);
}
Text attribute(const Text& name, const Text& value) { return field(5, field(1, name) + value); }

constexpr int kFloat = 1, kUInt8 = 2, kInt32 = 6, kInt64 = 7;

Text integers(const Text& name, const Shape& shape, const Shape& values, int type = kInt64) {
  Text text = field(8, name) + number(2, type);
  for (const int64_t size : shape) text += number(1, size);
  for (const int64_t value : values) text += number(7, value);
  return field(5, text);
}
Text list(const Text& name, const Shape& values) {
  return integers(name, {std::ssize(values)}, values);
}
Text real(const Text& name, float value) {
  Buffer bytes;
  append_bytes(bytes, value);
  return field(5, field(8, name) + number(2, kFloat) + field(9, Text(as_text(bytes))));
}
Text zeros(const Text& name, const Shape& shape) {
  return list(name + "_shape", shape) + node("ConstantOfShape", name + "_shape", name);
}

Text sizes(const Shape& shape) {
  Text text;
  for (const int64_t size : shape) text += field(1, number(1, size));
  return field(2, text);
}
Text input(const Text& shape, int type = kFloat) {
  return field(11, field(1, "x") + field(2, field(1, number(1, type) + shape)));
}

// Its output is "y".
Result<Graph> onnx_model(const Text& graph) {
  const Text output = field(12, field(1, "y"));
  return import_model(file_of(number(1, 8) + field(7, graph + output) + field(8, number(2, 17))),
                      {});
}

TEST(BadOnnx, IsRefusedByItsCause) {
  const Text x = input(sizes({1, 1, 2}));
  const Text empty_body =
      field(11, field(1, "i")) + field(11, field(1, "c")) + field(12, field(1, "c"));
  const struct {
    const char* name;
    Text graph;
    const char* refusal;
  } cases[] = {
      {"an endless loop with no operators",
       node("Loop", ",", "y", attribute("body", field(6, empty_body))), "past the limit of"},
      {"a product of large constants", zeros("a", {2048, 2048}) + node("MatMul", "a,a", "y"),
       kWorkLimit},
      {"a wide pool over a constant",
       zeros("a", {1, 1, 1024, 1024}) +
           node("MaxPool", "a", "y", attribute("kernel_shape", number(8, 512) + number(8, 512))),
       kWorkLimit},
      {"one large constant", zeros("y", {1 << 14, 1 << 14}), "limit of 268,435,456 bytes"},
      {"a long axis that is not resized",
       input(sizes({1, 1, 1, INT32_MAX})) + real("s", 1) +
           node("Resize", "x,,s", "y",
                attribute("mode", field(4, "linear")) + attribute("axes", number(8, 2))),
       kWorkLimit},
      {"an empty tensor of rank 9", zeros("y", {2, 2, 2, 2, 2, 2, 2, 2, 0}), "rank 9"},
      {"an empty tensor whose other sizes overflow",
       zeros("y", {INT64_MAX, INT64_MAX, INT64_MAX, 0}), "past the limit of"},
      {"an empty tensor with a negative size", zeros("y", {-5, 0}), "below 1"},
      {"a zero point of more axes than its tensor",
       input(sizes({1, 2}), kUInt8) + integers("w", {2, 1}, {1, 1}, kUInt8) +
           integers("z", {1, 1, 1}, {0}, kUInt8) + node("MatMulInteger", "x,w,z", "y"),
       "not rank 2"},
      {"a zero point that overflows",
       input(sizes({1, 2}), kUInt8) + integers("w", {2, 1}, {1, 1}, kUInt8) +
           integers("z", {}, {INT32_MIN}, kInt32) + node("MatMulInteger", "x,w,,z", "y"),
       "zero point -2147483648"},
      {"a loop as an activation",
       x + zeros("w", {1, 2, 2}) +
           node("RNN", "x,w,w", "y", attribute("activations", field(9, "Loop"))),
       "activation 'Loop'"},
      {"a depth that is no number",
       x + real("d", NAN) + list("v", {0, 1}) + node("OneHot", "x,d,v", "y"), "OneHot"},
      {"too many terms", x + node("Einsum", repeated("x,", 64) + "x", "y"), "limit of 64"},
      {"too many operators", repeated(field(1, ""), 1'000'001), kOperatorLimit},
  };
  for (const auto& each : cases) {
    EXPECT_THAT(error_of(onnx_model(each.graph)), HasSubstr(each.refusal)) << each.name;
  }
}

TEST(BadOnnx, TheLastOfTwoShapesCounts) {
  const Graph graph =
      must(onnx_model(input(sizes({1, 2, 3, 4}) + sizes({5})) + node("Relu", "x", "y")));
  EXPECT_EQ(graph.tensors[graph.inputs[0]].shape, Shape{5});
}

TEST(ImportLimits, TheStepsOfARecurrentLayerShareItsWeights) {
  // A copy for each step would be a gigabyte.
  const Graph graph = must(onnx_model(input(sizes({1000, 1, 512})) + zeros("w", {1, 512, 512}) +
                                      node("RNN", "x,w,w", "y")));
  EXPECT_GT(graph.nodes.size(), 1000);
}

// TFLite, by the field numbers of tflite.fbs.
class TfliteModel {
 public:
  using Indices = std::vector<int32_t>;
  using Table = flatbuffers::Offset<void>;
  static constexpr int kRelu = 19, kTranspose = 39, kExp = 47, kWhile = 119, kVarHandle = 142;
  static constexpr int8_t kFloatType = 0, kInt32Type = 2, kBoolType = 6, kInt16Type = 7,
                          kResource = 13;

  TfliteModel() { buffers_.push_back(table({})); }

  // With a zero point, it has a scale too.
  Table tensor(int8_t type, const Indices& shape, const Buffer& data = {}, int64_t zero_point = 0) {
    buffers_.push_back(table({{0, vector(data)}}));
    const Table quantization =
        zero_point == 0
            ? Table()
            : table({{2, vector(std::vector{1e-4F})}, {3, vector(std::vector{zero_point})}});
    return table({{0, vector(shape)}, {4, quantization}},
                 {{1, type}, {2, std::ssize(buffers_) - 1}});
  }

  // A WHILE has subgraph 1 as both its condition and its body.
  Table op(int code, const Indices& inputs, const Indices& outputs) {
    constexpr int kWhileOptions = 93;
    codes_.push_back(table({}, {{3, code}}));
    return table({{1, vector(inputs)}, {2, vector(outputs)}, {4, table({}, {{0, 1}, {1, 1}})}},
                 {{0, std::ssize(codes_) - 1}, {3, code == kWhile ? kWhileOptions : 0}});
  }

  void subgraph(const std::vector<Table>& tensors, const Indices& inputs, const Indices& outputs,
                const std::vector<Table>& operators) {
    graphs_.push_back(table(
        {{0, vector(tensors)}, {1, vector(inputs)}, {2, vector(outputs)}, {3, vector(operators)}}));
  }

  Result<Graph> import() {
    out_.Finish(table({{1, vector(codes_)}, {2, vector(graphs_)}, {4, vector(buffers_)}}), "TFL3");
    return tflite::import(
        Bytes(Buffer(out_.GetBufferPointer(), out_.GetBufferPointer() + out_.GetSize())));
  }

 private:
  template <typename T>
  Table vector(const std::vector<T>& items) {
    return out_.CreateVector(items).Union();
  }

  // A field of one byte reads the low byte of its word.
  Table table(const std::vector<std::pair<int, Table>>& children,
              const std::vector<std::pair<int, int64_t>>& numbers = {}) {
    const flatbuffers::uoffset_t start = out_.StartTable();
    for (const auto& [i, child] : children)
      out_.AddOffset(flatbuffers::FieldIndexToOffset(i), child);
    for (const auto& [i, value] : numbers) {
      out_.AddElement(flatbuffers::FieldIndexToOffset(i), static_cast<int32_t>(value));
    }
    return out_.EndTable(start);
  }

  flatbuffers::FlatBufferBuilder out_;
  std::vector<Table> buffers_, codes_, graphs_;
};
using M = TfliteModel;

TEST(BadTflite, AnEndlessLoopIsRefused) {
  M m;
  m.subgraph({m.tensor(M::kBoolType, {}, {1}), m.tensor(M::kBoolType, {})}, {}, {1},
             {m.op(M::kWhile, {0}, {1})});
  m.subgraph({m.tensor(M::kBoolType, {})}, {0}, {0}, {});
  EXPECT_THAT(error_of(m.import()), HasSubstr(kWorkLimit));
}

TEST(BadTflite, ASubgraphThatCallsItselfIsRefused) {
  M m;
  for (const M::Indices& inputs : {M::Indices{}, M::Indices{0}}) {
    m.subgraph({m.tensor(M::kBoolType, {}, {1}), m.tensor(M::kBoolType, {})}, inputs, {1},
               {m.op(M::kWhile, {0}, {1})});
  }
  EXPECT_THAT(error_of(m.import()), HasSubstr("nest past the limit of 32"));
}

TEST(BadTflite, AHandleIsNoOutput) {
  M m;
  m.subgraph({m.tensor(M::kResource, {0})}, {}, {0}, {m.op(M::kVarHandle, {}, {0})});
  EXPECT_THAT(error_of(m.import()), HasSubstr("a variable's handle"));
}

TEST(BadTflite, AnEmptyTensorCannotBeTransposedIntoAFullOne) {
  M m;
  m.subgraph({m.tensor(M::kInt32Type, {0, 3}),
              m.tensor(M::kInt32Type, {2}, {1, 0, 0, 0, 1, 0, 0, 0}), m.tensor(M::kInt32Type, {})},
             {}, {2}, {m.op(M::kTranspose, {0, 1}, {2})});
  EXPECT_THAT(error_of(m.import()), HasSubstr("no order of 2 axes"));
}

TEST(BadTflite, AnInt16ZeroPointStaysOnTheCurve) {
  M m;
  m.subgraph({m.tensor(M::kInt16Type, {1}, {}, INT16_MIN), m.tensor(M::kInt16Type, {1}, {}, 1)},
             {0}, {1}, {m.op(M::kExp, {0}, {1})});
  const Graph graph = must(m.import());
  const std::span<const int16_t> table = graph.input(graph.nodes[0], 1).data.as<int16_t>();
  EXPECT_EQ(table[INT16_MAX], table[0]);
}

TEST(BadTflite, TooManyOperatorsAreRefused) {
  M m;
  m.subgraph({}, {}, {}, std::vector(1'000'001, m.op(M::kRelu, {0}, {1})));
  EXPECT_THAT(error_of(m.import()), HasSubstr(kOperatorLimit));
}

Result<Graph> tflite_chain(int layers) {
  M m;
  std::vector tensors = {m.tensor(M::kFloatType, {4})};
  std::vector<M::Table> operators;
  for (int i = 0; i < layers; ++i) {
    tensors.push_back(m.tensor(M::kFloatType, {4}));
    operators.push_back(m.op(M::kRelu, {i}, {i + 1}));
  }
  m.subgraph(tensors, {0}, {layers}, operators);
  return m.import();
}

Result<Graph> onnx_chain(int layers) {
  Text graph = input(sizes({4}));
  for (int i = 0; i < layers; ++i) {
    graph += node("Relu", i == 0 ? "x" : std::to_string(i),
                  i + 1 == layers ? "y" : std::to_string(i + 1));
  }
  return onnx_model(graph);
}

Result<Graph> ir_model(const Text& layers, const Text& edges = "") {
  return import_model(file_of("<net version='11'><layers>" + layers + "</layers><edges>" + edges +
                              "</edges></net>"),
                      {});
}

Result<Graph> ir_chain(int count) {
  Text layers;
  Text edges;
  for (int i = 0; i <= count + 1; ++i) {
    layers += fmt::format(
        "<layer id='{0}' name='n{0}' type='{1}'>{2}<output><port id='1'/></output></layer>", i,
        i == 0       ? "Parameter"
        : i <= count ? "Relu"
                     : "Result",
        i == 0 ? "<data element_type='f32' shape='4'/>" : "<input><port id='0'/></input>");
    edges +=
        fmt::format("<edge from-layer='{}' from-port='1' to-layer='{}' to-port='0'/>", i, i + 1);
  }
  return ir_model(layers, edges);
}

TEST(ImportLimits, ALongChainIsWithinThem) {
  for (const auto chain : {tflite_chain, onnx_chain, ir_chain}) {
    EXPECT_EQ(must(chain(10'000)).nodes.size(), 10'000);
  }
}

TEST(BadIr, IsRefusedByItsCause) {
  EXPECT_THAT(error_of(ir_model(repeated("<layer/>", 1'000'001))), HasSubstr(kOperatorLimit));
  EXPECT_THAT(error_of(ir_model(repeated("<a>", 200'000) + repeated("</a>", 200'000))),
              HasSubstr("no Result layer"));
  // Each port is named after its layer.
  EXPECT_THAT(error_of(ir_model("<layer name='" + Text(100'000, 'n') + "'><output>" +
                                repeated("<port/>", 20'000) + "</output></layer>")),
              HasSubstr(kWorkLimit));
}

}  // namespace
}  // namespace tegula::testing
