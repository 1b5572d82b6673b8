#pragma once

#include <map>
#include <memory>

#include "import/value.h"

// A model as its file has it: operators that name their tensors. OpenVINO IR is read into this too.
namespace tegula::onnx {

using namespace importing;

template <typename T>
using ByName = std::map<std::string, T, std::less<>>;

/// ONNX's numbers for the element types that the code names.
enum TypeCode : int32_t {
  kFloatCode = 1,
  kUInt8Code,
  kInt8Code,
  kUInt16Code,
  kInt16Code,
  kInt32Code,
  kInt64Code,
  kBoolCode = 9,
  kHalfCode,
  kDoubleCode,
  kUInt32Code,
  kUInt64Code,
  kBrainFloatCode = 16,
  kUInt4Code = 21,
  kInt4Code,
};

/// It is decoded when something reads it, so one that nothing needs cannot be refused.
struct Initializer {
  int32_t type = 0;
  std::function<Value()> decode;
};

struct Subgraph;
class Scope;

/// A single number is a list of one.
struct Attribute {
  Shape integers;
  std::vector<float> reals;
  std::vector<std::string> texts;
  std::optional<Initializer> tensor;
  std::shared_ptr<const Subgraph> graph;
  Scope* home = nullptr;   ///< Whose tensors the graph reads, even if it is passed to a function.
  std::string stands_for;  ///< Inside a function: the name of one of the call's attributes.
};
using Attributes = ByName<Attribute>;

struct SourceNode {
  std::string domain;  ///< Empty for ONNX's own operators.
  std::string op;
  std::vector<std::string> inputs;  ///< An empty name leaves out an optional tensor.
  std::vector<std::string> outputs;
  Attributes attributes;
  std::string overload;  ///< Tells apart functions of one name.
  std::string name;      ///< Only people need it, so it may be empty or repeated.
  std::string module;    ///< As in `Layer`.

  std::string full_name() const {
    return (domain.empty() ? op : domain + "." + op) + (overload.empty() ? "" : ":" + overload);
  }
};

struct Port {
  std::string name;
  int32_t type = 0;                  ///< 0 for anything but a tensor.
  std::optional<Shape> shape;        ///< With -1 for a free size.
  std::vector<std::string> symbols;  ///< Per axis. Free sizes with the same one are equal.
};

struct Subgraph {
  std::vector<Port> inputs;
  std::vector<SourceNode> nodes;
  std::vector<std::string> outputs;
  ByName<Initializer> constants;
  ByName<Port> typed_outputs;    ///< Those whose types the file gives.
  ByName<Port> typed_results;    ///< The same for other tensors.
  Attributes defaults;           ///< Of a function.
  std::optional<int64_t> opset;  ///< Of a function that names its own.
};

struct Model {
  int64_t opset = 0;
  Subgraph graph;
  ByName<Subgraph> functions;         ///< By the full name of the operators that call them.
  int64_t file_bytes = 0;             ///< With those of its weights files.
  std::vector<std::string> metadata;  ///< As in `Graph`.
};

}  // namespace tegula::onnx
