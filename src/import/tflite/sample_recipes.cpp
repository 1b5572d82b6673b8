#include "import/tflite/sample_recipes.h"

#include <bit>

namespace tegula::tflite {
namespace {

using file::Options;
using Input = SampleRecipe::Input;
using Output = SampleRecipe::Output;
using Role = Input::Role;
using Sizes = std::vector<int32_t>;

Input data(const Sizes& shape) { return {Role::kData, shape}; }
Input indices(const Sizes& shape) { return {Role::kIndices, shape}; }
Input bools(const Sizes& shape) { return {Role::kBools, shape}; }
Input constant(const Sizes& shape) { return {Role::kConstant, shape}; }
Input weights(const Sizes& shape) { return {Role::kWeights, shape}; }
Input bias(const Sizes& shape) { return {Role::kBias, shape}; }
Input state(const Sizes& shape) { return {Role::kState, shape}; }
Input cell_state(const Sizes& shape) { return {Role::kCellState, shape}; }
Input image() { return data({1, 4, 4, 8}); }
Input omitted() { return {Role::kOmitted}; }

Input list(const std::vector<int32_t>& values) {
  return {Role::kList, {static_cast<int32_t>(values.size())}, values};
}

std::vector<Input> lstm_inputs(const Input& input) {
  std::vector<Input> inputs = {input};
  inputs.insert(inputs.end(), 8, weights({8, 8}));  // Input and recurrent weights of four gates.
  inputs.insert(inputs.end(), 3, omitted());        // Peepholes.
  inputs.insert(inputs.end(), 4, bias({8}));
  inputs.insert(inputs.end(), 2, omitted());  // The projection's weights and bias.
  inputs.push_back(state({1, 8}));
  inputs.push_back(cell_state({1, 8}));
  return inputs;
}

constexpr Output kDataOut{Output::Type::kData};
constexpr Output kInt8Out{Output::Type::kInt8};
constexpr Output kFloatOut{Output::Type::kFloat32};
constexpr Output kInt32Out{Output::Type::kInt32};
constexpr Output kBoolOut{Output::Type::kBool};

Output fixed_scale_out(int32_t inverse_scale, int32_t zero_point) {
  return {Output::Type::kFixedScale, inverse_scale, zero_point};
}

constexpr auto kSamePadding = static_cast<int32_t>(file::Padding::Same);

SampleRecipe::Options convolution_options(Options table, int32_t stride) {
  return {table, {kSamePadding, stride, stride}};
}

// The stride equals the window's size.
SampleRecipe::Options pool_options(int32_t size) {
  return {Options::PoolOptions, {kSamePadding, size, size, size, size}};
}

SampleRecipe::Options softmax_options(float beta) {
  return {Options::SoftmaxOptions, {std::bit_cast<int32_t>(beta)}};
}

SampleRecipe::Options block_options(Options table, int32_t block) { return {table, {block}}; }
SampleRecipe::Options svdf_options(int32_t rank) { return {Options::SvdfOptions, {rank}}; }

constexpr std::string_view kIsState = "state in the context";
constexpr std::string_view kIsComputed = "computed at import";
constexpr std::string_view kIsInlined = "inlined at import";
constexpr std::string_view kIsControl = "inlined, or driven between stages";
constexpr std::string_view kIsComplex = "float32, on cpu and reference";
// TFLite's C struct, with the padding SAME and a stride and a window of 2.
const Sizes kPoolStruct = {1, 2, 2, 2, 2, 0};

}  // namespace

const std::map<std::string_view, SampleRecipe>& sample_recipes() {
  static const std::map<std::string_view, SampleRecipe> recipes = {
      {"ABS", {.inputs = {image()}}},
      {"ADD", {.inputs = {image(), image()}}},
      {"ADD_N", {.inputs = {image(), image()}}},
      {"ARG_MAX", {.inputs = {image(), list({3})}, .outputs = {kInt32Out}}},
      {"ARG_MIN", {.inputs = {image(), list({3})}, .outputs = {kInt32Out}}},
      {"ASSIGN_VARIABLE", {.remark = kIsState}},
      {"AVERAGE_POOL_2D", {.inputs = {image()}, .options = pool_options(2)}},
      {"BATCH_MATMUL", {.inputs = {data({2, 4, 8}), weights({2, 8, 4})}}},
      {"BATCH_TO_SPACE_ND", {.inputs = {data({4, 2, 2, 8}), list({2, 2}), list({0, 0, 0, 0})}}},
      {"BROADCAST_ARGS", {.remark = kIsComputed}},
      {"BROADCAST_TO", {.inputs = {image(), list({2, 4, 4, 8})}}},
      {"CALL_ONCE", {.remark = kIsState}},
      {"CAST", {.inputs = {image()}, .outputs = {kFloatOut}}},
      {"CEIL", {.inputs = {image()}}},
      {"COMPLEX_ABS", {.remark = kIsComplex}},
      {"CONCATENATION", {.inputs = {image(), image()}}},
      {"CONV_2D",
       {.inputs = {image(), weights({8, 3, 3, 8}), bias({8})},
        .options = convolution_options(Options::ConvOptions, 1)}},
      {"CONV_3D",
       {.inputs = {data({1, 2, 4, 4, 8}), constant({2, 3, 3, 8, 8}), bias({8})},
        .options = {Options::Conv3dOptions, {kSamePadding, 1, 1, 1}}}},
      {"Convolution2DTransposeBias",
       {.inputs = {image(), constant({8, 2, 2, 8}), bias({8})}, .custom_fields = kPoolStruct}},
      {"COS", {.inputs = {image()}}},
      {"CUMSUM", {.inputs = {image(), list({3})}}},
      {"DENSIFY", {.remark = kIsComputed}},
      {"DEPTHWISE_CONV_2D",
       {.inputs = {image(), weights({1, 3, 3, 8}), bias({8})},
        .options = convolution_options(Options::DepthwiseOptions, 1)}},
      {"DEPTH_TO_SPACE",
       {.inputs = {image()}, .options = block_options(Options::DepthToSpaceOptions, 2)}},
      {"DEQUANTIZE", {.inputs = {image()}, .outputs = {kFloatOut}}},
      {"DIV", {.inputs = {image(), image()}}},
      {"DYNAMIC_UPDATE_SLICE", {.inputs = {data({4, 8}), data({1, 8}), list({1, 0})}}},
      {"ELU", {.inputs = {image()}}},
      {"EMBEDDING_LOOKUP", {.inputs = {indices({2}), weights({8, 8})}}},
      {"EQUAL", {.inputs = {image(), image()}, .outputs = {kBoolOut}}},
      {"EXP", {.inputs = {image()}}},
      {"EXPAND_DIMS", {.inputs = {image(), list({0})}}},
      {"FILL", {.inputs = {list({4, 8}), data({1})}}},
      {"FLOOR", {.inputs = {image()}}},
      {"FLOOR_DIV", {.inputs = {image(), image()}}},
      {"FLOOR_MOD", {.inputs = {image(), image()}}},
      {"FULLY_CONNECTED", {.inputs = {data({4, 8}), weights({8, 8}), bias({8})}}},
      {"GATHER", {.inputs = {data({8, 8}), indices({2})}}},
      {"GATHER_ND", {.inputs = {data({8, 8}), indices({2, 1})}}},
      {"GELU", {.inputs = {image()}}},
      {"GREATER", {.inputs = {image(), image()}, .outputs = {kBoolOut}}},
      {"GREATER_EQUAL", {.inputs = {image(), image()}, .outputs = {kBoolOut}}},
      {"HARD_SWISH", {.inputs = {image()}}},
      {"HASHTABLE_LOOKUP",
       {.inputs = {indices({2}), list({1, 2}), constant({2, 8})},
        .outputs = {kDataOut, kInt32Out}}},
      {"IF", {.remark = kIsControl}},
      {"IMAG", {.remark = kIsComplex}},
      {"INSTANCE_NORM", {.inputs = {image(), constant({8}), constant({8})}}},
      {"L2_NORMALIZATION", {.inputs = {image()}, .outputs = {fixed_scale_out(128, 0)}}},
      {"L2_POOL_2D", {.inputs = {image()}, .options = pool_options(2)}},
      {"LEAKY_RELU", {.inputs = {image()}}},
      {"LESS", {.inputs = {image(), image()}, .outputs = {kBoolOut}}},
      {"LESS_EQUAL", {.inputs = {image(), image()}, .outputs = {kBoolOut}}},
      {"LOCAL_RESPONSE_NORMALIZATION", {.inputs = {image()}}},
      {"LOG", {.inputs = {image()}}},
      {"LOGICAL_AND", {.inputs = {bools({8}), bools({8})}, .outputs = {kBoolOut}}},
      {"LOGICAL_NOT", {.inputs = {bools({8})}, .outputs = {kBoolOut}}},
      {"LOGICAL_OR", {.inputs = {bools({8}), bools({8})}, .outputs = {kBoolOut}}},
      {"LOGISTIC", {.inputs = {image()}}},
      {"LOG_SOFTMAX", {.inputs = {image()}, .outputs = {fixed_scale_out(16, 127)}}},
      {"LSTM", {.inputs = lstm_inputs(data({1, 8}))}},
      {"MAXIMUM", {.inputs = {image(), image()}}},
      {"MAX_POOL_2D", {.inputs = {image()}, .options = pool_options(2)}},
      {"MaxPoolingWithArgmax2D",
       {.inputs = {image()}, .outputs = {kDataOut, kFloatOut}, .custom_fields = kPoolStruct}},
      {"MaxUnpooling2D", {.inputs = {image(), image()}, .custom_fields = kPoolStruct}},
      {"MEAN", {.inputs = {image(), list({1, 2})}}},
      {"MINIMUM", {.inputs = {image(), image()}}},
      {"MIRROR_PAD", {.inputs = {data({4, 8}), list({1, 1, 1, 1})}}},
      {"MUL", {.inputs = {image(), image()}}},
      {"NEG", {.inputs = {image()}}},
      {"NON_MAX_SUPPRESSION_V4",
       {.inputs = {data({8, 4}), data({8}), list({4}), constant({1}), constant({1})},
        .outputs = {kInt32Out, kInt32Out}}},
      {"NON_MAX_SUPPRESSION_V5",
       {.inputs = {data({8, 4}), data({8}), list({4}), constant({1}), constant({1}), constant({1})},
        .outputs = {kInt32Out, kDataOut, kInt32Out}}},
      {"NOT_EQUAL", {.inputs = {image(), image()}, .outputs = {kBoolOut}}},
      {"ONE_HOT", {.inputs = {indices({2}), list({4}), constant({1}), constant({1})}}},
      {"PACK", {.inputs = {image(), image()}}},
      {"PAD", {.inputs = {data({4, 8}), list({1, 1, 1, 1})}}},
      {"PADV2", {.inputs = {data({4, 8}), list({1, 1, 1, 1}), constant({1})}}},
      {"POW", {.inputs = {image(), image()}}},
      {"PRELU", {.inputs = {image(), constant({8})}}},
      {"QUANTIZE", {.inputs = {image()}, .outputs = {kInt8Out}}},
      {"RANGE", {.remark = kIsComputed}},
      {"RANK", {.remark = kIsComputed}},
      {"READ_VARIABLE", {.remark = kIsState}},
      {"REAL", {.remark = kIsComplex}},
      {"REDUCE_ALL", {.inputs = {bools({4, 8}), list({1})}, .outputs = {kBoolOut}}},
      {"REDUCE_ANY", {.inputs = {bools({4, 8}), list({1})}, .outputs = {kBoolOut}}},
      {"REDUCE_MAX", {.inputs = {image(), list({1, 2})}}},
      {"REDUCE_MIN", {.inputs = {image(), list({1, 2})}}},
      {"REDUCE_PROD", {.inputs = {image(), list({1, 2})}}},
      {"RELU", {.inputs = {image()}}},
      {"RELU6", {.inputs = {image()}}},
      {"RELU_0_TO_1", {.inputs = {image()}}},
      {"RELU_N1_TO_1", {.inputs = {image()}}},
      {"RESHAPE", {.inputs = {image(), list({16, 8})}}},
      {"RESIZE_BILINEAR", {.inputs = {image(), list({8, 8})}}},
      {"RESIZE_NEAREST_NEIGHBOR", {.inputs = {image(), list({8, 8})}}},
      {"REVERSE_V2", {.inputs = {image(), list({2})}}},
      {"RFFT2D", {.remark = kIsComplex}},
      {"RMS_NORM", {.inputs = {image(), constant({8})}}},
      {"RNN",
       {.inputs = {data({1, 8}), weights({8, 8}), weights({8, 8}), bias({8}), state({1, 8})}}},
      {"ROUND", {.inputs = {image()}}},
      {"RSQRT", {.inputs = {image()}}},
      {"SCATTER_ND", {.inputs = {indices({2, 1}), data({2, 8}), list({4, 8})}}},
      {"SELECT", {.inputs = {bools({8}), data({8}), data({8})}}},
      {"SELECT_V2", {.inputs = {bools({8}), data({8}), data({8})}}},
      {"SHAPE", {.remark = kIsComputed}},
      {"SIGN", {.inputs = {image()}}},
      {"SIN", {.inputs = {image()}}},
      {"SLICE", {.inputs = {data({4, 8}), list({1, 0}), list({2, 8})}}},
      {"SOFTMAX",
       {.inputs = {image()},
        .outputs = {fixed_scale_out(256, -128)},
        .options = softmax_options(1)}},
      {"SPACE_TO_BATCH_ND", {.inputs = {image(), list({2, 2}), list({0, 0, 0, 0})}}},
      {"SPACE_TO_DEPTH",
       {.inputs = {image()}, .options = block_options(Options::SpaceToDepthOptions, 2)}},
      {"SPLIT", {.inputs = {list({3}), image()}, .outputs = {kDataOut, kDataOut}}},
      {"SPLIT_V", {.inputs = {image(), list({3, 5}), list({3})}, .outputs = {kDataOut, kDataOut}}},
      {"SQRT", {.inputs = {image()}}},
      {"SQUARE", {.inputs = {image()}}},
      {"SQUARED_DIFFERENCE", {.inputs = {image(), image()}}},
      {"SQUEEZE", {.inputs = {image()}}},
      {"STABLEHLO_COMPOSITE", {.remark = kIsInlined}},
      {"STRIDED_SLICE", {.inputs = {data({4, 8}), list({0, 0}), list({4, 8}), list({2, 1})}}},
      {"SUB", {.inputs = {image(), image()}}},
      {"SUM", {.inputs = {image(), list({1, 2})}}},
      {"SVDF",
       {.inputs = {data({1, 8}), weights({8, 8}), weights({8, 4}), bias({8}), state({1, 32})},
        .options = svdf_options(1)}},
      {"TANH", {.inputs = {image()}}},
      {"TFLite_Detection_PostProcess",
       {.inputs = {data({1, 8, 4}), data({1, 8, 2}), constant({8, 4})},
        .outputs = {kFloatOut, kFloatOut, kFloatOut, kFloatOut}}},
      {"TILE", {.inputs = {data({4, 8}), list({2, 2})}}},
      {"TOPK_V2", {.inputs = {image(), list({2})}, .outputs = {kDataOut, kInt32Out}}},
      {"TRANSPOSE", {.inputs = {data({4, 8}), list({1, 0})}}},
      {"TRANSPOSE_CONV",
       {.inputs = {list({1, 8, 8, 8}), weights({8, 3, 3, 8}), image(), bias({8})},
        .options = convolution_options(Options::TransposeConvOptions, 2)}},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", {.inputs = lstm_inputs(data({1, 2, 8}))}},
      {"UNIDIRECTIONAL_SEQUENCE_RNN",
       {.inputs = {data({1, 2, 8}), weights({8, 8}), weights({8, 8}), bias({8}), state({1, 8})}}},
      {"UNPACK", {.inputs = {data({2, 8})}, .outputs = {kDataOut, kDataOut}}},
      {"VAR_HANDLE", {.remark = kIsState}},
      {"WHERE", {.remark = "on the host, between stages"}},
      {"WHILE", {.remark = kIsControl}},
      {"ZEROS_LIKE", {.remark = kIsComputed}},
      {"ethos-u", {.remark = "a program for the Ethos-U that it names"}},
  };
  return recipes;
}

}  // namespace tegula::tflite
