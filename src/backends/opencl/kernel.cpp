#include "backends/opencl/kernel.h"

#include <algorithm>
#include <bit>

#include "base/text.h"

namespace tegula::opencl {
namespace {

constexpr std::array kOperandNames = {"a", "b", "c"};

bool is_number(const Argument& argument) { return std::holds_alternative<Bits>(argument.value); }

std::string declaration(const Argument& argument, std::string_view suffix, bool is_parameter) {
  const std::string name = argument.name + std::string(suffix);
  if (argument.texel_bytes != 0) return "read_only image1d_buffer_t " + name;
  if (is_number(argument)) return fmt::format("const {} {}", type_name(argument.type), name);
  return fmt::format("global {}{}* {}{}", argument.is_written ? "" : "const ",
                     type_name(argument.type), is_parameter ? "restrict " : "", name);
}

// An axis adds its step for each of its positions, and takes back what the next axis has added.
std::string walk_macros(const Piece& piece) {
  std::string text;
  for (const auto& [name, axes] : piece.walks) {
    text += fmt::format("#undef {0}\n#define {0}(i) ((int)((uint)(i) * {0}_step", name);
    for (int axis = 0; axis < axes - 1; ++axis)
      text += fmt::format(" + (uint)QUOTIENT(i, {0}_size{1}) * {0}_step{1}", name, axis);
    text += "))\n";
  }
  return text;
}

std::string operand_text(const Step::Operand& operand, const char* name) {
  switch (operand.from) {
    case Step::Operand::From::kValue:
      return fmt::format("value{}", operand.value);
    case Step::Operand::From::kVector:
      return fmt::format("AT(const {0}$N, {1}_memory + {1}_at(at))", type_name(operand.type), name);
    case Step::Operand::From::kElement:
      return fmt::format("{0}_memory[{0}_at(at)]", name);
  }
  return {};
}

// Within its block, a step's arguments have the names that it gave them.
std::string step_text(const Step& step, size_t number, const Fields& of_kernel) {
  const char* type = type_name(step.type);
  std::string text = fmt::format("{}$N value{};\n{{\n{}", type, number, walk_macros(step));
  for (const Argument& argument : step.arguments)
    text += fmt::format("{} = {}_{};\n", declaration(argument, "", false), argument.name, number);
  std::string of_lane;
  for (size_t i = 0; i < step.operands.size(); ++i) {
    const char* own = type_name(step.operands[i].type);
    const std::string value = operand_text(step.operands[i], kOperandNames[i]);
    if (step.takes_vectors) {
      text += fmt::format("const {}$N {} = {};\n", own, kOperandNames[i], value);
      continue;
    }
    text += fmt::format("{0} {1}_lanes[$LANES];\nPUT$LANES(({0}$N){2}, {1}_lanes);\n", own,
                        kOperandNames[i], value);
    of_lane += fmt::format("const {0} {1} = {1}_lanes[lane];\n", own, kOperandNames[i]);
  }
  Fields fields = step.fields;
  fields.insert(fields.end(), of_kernel.begin(), of_kernel.end());
  if (step.takes_vectors) {
    text += fmt::format("{}$N result;\n{}\nvalue{} = result;\n}}\n", type, step.pattern, number);
  } else {
    text += fmt::format(
        "{0} results[$LANES];\n$UNROLL\nfor (int lane = 0; lane < $LANES; ++lane) {{\n{1}{0} "
        "result;\n"
        "{2}\nresults[lane] = result;\n}}\nvalue{3} = GET$LANES(results);\n}}\n",
        type, of_lane, step.pattern, number);
  }
  return filled(text, fields);
}

void append_identity(const Piece& piece, bool has_fixed_sizes, std::vector<uint64_t>& words) {
  const auto add_text = [&](std::string_view text) { words.push_back(hash_bytes(as_bytes(text))); };
  add_text(piece.pattern);
  for (const Field& field : piece.fields) {
    add_text(field.name);
    if (const auto* number = std::get_if<int64_t>(&field.value)) {
      words.push_back(*number);
    } else {
      add_text(std::get<const char*>(field.value));
    }
  }
  for (const Argument& argument : piece.arguments) {
    add_text(argument.name);
    words.insert(words.end(), {static_cast<uint64_t>(argument.type), is_number(argument),
                               argument.is_written, static_cast<uint64_t>(argument.texel_bytes)});
    if (has_fixed_sizes && is_number(argument))
      words.push_back(std::get<Bits>(argument.value).bits);
  }
}

}  // namespace

Walk Walk::merged() const {
  Walk fewer;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 1) continue;
    if (!fewer.sizes.empty() && fewer.steps.back() == sizes[axis] * steps[axis]) {
      fewer.sizes.back() *= sizes[axis];
      fewer.steps.back() = steps[axis];
    } else {
      fewer.sizes.push_back(sizes[axis]);
      fewer.steps.push_back(steps[axis]);
    }
  }
  return fewer.sizes.empty() ? Walk{{1}, {0}} : fewer;
}

Piece::Piece(const char* its_pattern) : pattern(its_pattern) {}
Piece::Piece(const Piece& other) = default;
Piece& Piece::operator=(const Piece& other) = default;
Piece::~Piece() = default;

Piece& Piece::with(std::initializer_list<Field> more) {
  fields.insert(fields.end(), more);
  return *this;
}

Piece& Piece::reads(const char* name, DType type, Argument::Value memory, int texel_bytes) {
  arguments.push_back({name, type, std::move(memory), false, texel_bytes});
  return *this;
}

Piece& Piece::writes(const char* name, DType type, Argument::Value memory) {
  reads(name, type, std::move(memory)).arguments.back().is_written = true;
  return *this;
}

Piece& Piece::table(const char* name, DType type, const Bytes& content) {
  return reads(name, type, Packed{std::ssize(content), [content] { return content; }});
}

Piece& Piece::ints(Numbers numbers) {
  for (const auto& [name, value] : numbers)
    reads(name, DType::kInt32, Bits{static_cast<uint32_t>(value)});
  return *this;
}

Piece& Piece::longs(Numbers numbers) {
  for (const auto& [name, value] : numbers)
    reads(name, DType::kInt64, Bits{static_cast<uint64_t>(value)});
  return *this;
}

Piece& Piece::real(const char* name, float value) {
  return reads(name, DType::kFloat32, Bits{std::bit_cast<uint32_t>(value)});
}

// Granlund and Montgomery's division by multiplication.
Piece& Piece::divisors(Numbers numbers) {
  for (const auto& [name, value] : numbers) {
    const auto divisor = static_cast<uint64_t>(std::min(value, kMaxElements));
    const auto shift = static_cast<int64_t>(std::bit_width(divisor - 1));
    const auto factor =
        static_cast<int64_t>((((uint64_t{1} << shift) - divisor) << 32) / divisor + 1);
    ints({{name, value},
          {fmt::format("{}_factor", name).c_str(), factor},
          {fmt::format("{}_shift", name).c_str(), shift}});
  }
  return *this;
}

Piece& Piece::walk(const char* name, const Walk& axes) {
  const auto [sizes, steps] = axes.merged();
  ints({{fmt::format("{}_step", name).c_str(), steps.back()}});
  for (size_t axis = 0; axis + 1 < sizes.size(); ++axis) {
    divisors({{fmt::format("{}_size{}", name, axis).c_str(),
               element_count(sizes, axis + 1, sizes.size())}});
    ints({{fmt::format("{}_step{}", name, axis).c_str(),
           steps[axis] - sizes[axis + 1] * steps[axis + 1]}});
  }
  walks.emplace_back(name, sizes.size());
  return *this;
}

std::vector<const Argument*> Kernel::parameters() const {
  std::vector<const Argument*> all;
  const auto add = [&](const Piece& piece) {
    for (const Argument& argument : piece.arguments) {
      if (!has_fixed_sizes || !is_number(argument)) all.push_back(&argument);
    }
  };
  add(*this);
  for (const Step& step : steps) add(step);
  return all;
}

std::string Kernel::name() const {
  std::vector<uint64_t> words = {has_fixed_sizes,
                                 static_cast<uint64_t>(cooperates ? group_items : 0)};
  append_identity(*this, has_fixed_sizes, words);
  for (const Step& step : steps) {
    append_identity(step, has_fixed_sizes, words);
    words.insert(words.end(), {static_cast<uint64_t>(step.type), step.takes_vectors});
    for (const auto& [type, from, value] : step.operands) {
      words.insert(words.end(), {static_cast<uint64_t>(type), static_cast<uint64_t>(from),
                                 static_cast<uint64_t>(value)});
    }
  }
  return fmt::format("k{:016x}", hash_bytes(Bytes(std::move(words)).span()));
}

std::string Kernel::source() const {
  std::string list;
  std::string constants;
  const auto declare = [&](const Piece& piece, std::string_view suffix) {
    for (const Argument& argument : piece.arguments) {
      const std::string own = declaration(argument, suffix, true);
      if (!has_fixed_sizes || !is_number(argument)) {
        list += own + ", ";
        continue;
      }
      constants += fmt::format("{} = as_{}({:#x}{});\n", own, type_name(argument.type),
                               std::get<Bits>(argument.value).bits,
                               size_of(argument.type) == 8 ? "UL" : "U");
    }
  };
  declare(*this, "");
  std::string finish = "\n";
  for (size_t i = 0; i < steps.size(); ++i) {
    declare(steps[i], fmt::format("_{}", i + 1));
    finish += step_text(steps[i], i + 1, fields);
  }
  finish += fmt::format("AT($OUT$N, out + at) = value{};", steps.size());
  Fields all = fields;
  all.emplace_back("FINISH", finish.c_str());
  return fmt::format(
      "kernel {}void {}({}const int2 launch) {{\n{}{}"
      "const int id = (get_global_id(0) + launch.x) & INT_MAX;\n{}{}\n}}\n",
      cooperates ? fmt::format("__attribute__((reqd_work_group_size({}, 1, 1))) ", group_items)
                 : "",
      name(), list, constants, walk_macros(*this),
      cooperates ? "" : "if (id >= launch.y) return;\n", filled(pattern, all));
}

}  // namespace tegula::opencl
