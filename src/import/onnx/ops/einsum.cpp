#include <algorithm>

#include "base/text.h"
#include "import/onnx/ops/table.h"

namespace tegula::onnx {
namespace {

// A value with one letter for each axis. The axes under an ellipsis get digits, counted from the
// end.
struct Term {
  Value value;
  std::string labels;

  bool has(char label) const { return labels.find(label) != std::string::npos; }
  int64_t axis(char label) const { return static_cast<int64_t>(labels.find(label)); }

  Shape sizes(const std::string& wanted) const {
    Shape shape;
    for (const char label : wanted) shape.push_back(value.shape[axis(label)]);
    return shape;
  }

  Value in_order(const std::string& wanted) const {
    Shape axes;
    for (const char label : wanted) axes.push_back(axis(label));
    return transpose(value, axes);
  }
};

std::string expanded(std::string labels, int64_t rank) {
  const size_t dots = labels.find("...");
  if (dots == std::string::npos) return labels;
  std::string digits;
  for (int64_t i = std::min<int64_t>(rank - std::ssize(labels) + 3, kMaxRank); i > 0; --i)
    digits += static_cast<char>('0' + i);
  return labels.replace(dots, 3, digits);
}

std::string where(const std::string& labels, const std::function<bool(char)>& holds) {
  std::string chosen;
  for (const char label : labels) {
    if (holds(label) && chosen.find(label) == std::string::npos) chosen += label;
  }
  return chosen;
}

// Takes diagonals of repeated labels, and sums over those that are not `needed`.
Term simplified(Term term, const std::string& needed) {
  for (int64_t last = std::ssize(term.labels) - 1; last >= 0; --last) {
    const char label = term.labels[last];
    if (const int64_t first = term.axis(label); first != last) {
      if (term.value.shape[first] != term.value.shape[last])
        refuse("it takes a diagonal of shape {}, which is not square", to_string(term.value.shape));
      std::vector<Value> diagonal;
      for (int64_t i = 0; i < term.value.shape[first]; ++i) {
        diagonal.push_back(take(take(term.value, first, {i, 1}), last, {i, 1}));
      }
      term.value = concatenate(diagonal, first);
    } else if (needed.find(label) == std::string::npos) {
      term.value = reduce(Reduce::Kind::kSum, term.value, {last});
    } else {
      continue;
    }
    term.value = without_axis(term.value, last);
    term.labels.erase(last, 1);
  }
  return term;
}

Term contracted(Term a, Term b, const std::string& needed) {
  a = simplified(a, needed + b.labels);
  b = simplified(b, needed + a.labels);
  const auto is_needed = [&](char label) { return needed.find(label) != std::string::npos; };
  const std::string batch = where(a.labels, [&](char c) { return b.has(c) && is_needed(c); });
  const std::string depth = where(a.labels, [&](char c) { return b.has(c) && !is_needed(c); });
  const std::string rows = where(a.labels, [&](char c) { return !b.has(c); });
  const std::string columns = where(b.labels, [&](char c) { return !a.has(c); });
  // A matrix product broadcasts only its batch axes. So where one term is broadcast along an axis
  // that is summed over, the other term is summed along it first.
  for (const char label : depth) {
    if ((a.sizes({label})[0] == 1) == (b.sizes({label})[0] == 1)) continue;
    Term& longer = a.sizes({label})[0] == 1 ? b : a;
    longer.value = reduce(Reduce::Kind::kSum, longer.value, {longer.axis(label)});
  }
  const auto matrices = [&](const Term& term, const std::string& first, const std::string& second) {
    Shape shape = term.sizes(batch);
    shape.insert(shape.end(),
                 {element_count(term.sizes(first)), element_count(term.sizes(second))});
    return reshape(term.in_order(batch + first + second), shape);
  };
  const Value product = matrix_product(matrices(a, rows, depth), matrices(b, depth, columns));
  Shape shape(product.shape.begin(), product.shape.end() - 2);
  for (const Shape& part : {a.sizes(rows), b.sizes(columns)})
    shape.insert(shape.end(), part.begin(), part.end());
  return {reshape(product, shape), batch + rows + columns};
}

Results lower_einsum(const Operator& op) {
  constexpr size_t kMostTerms = 64;
  if (op.operands().size() > kMostTerms) {
    refuse("it has {} inputs, past the limit of {}", op.inputs.size(), kMostTerms);
  }
  std::string equation = op.text("equation", "");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::vector<std::string> parts = split(equation.substr(0, arrow), ',');
  if (parts.size() != op.inputs.size())
    refuse("its equation '{}' does not fit its inputs", printable(equation));
  std::vector<Term> terms;
  std::string all;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Term& term =
        terms.emplace_back(Term{op.input(i), expanded(parts[i], op.operand(i).rank())});
    term.value.expect_rank(std::ssize(term.labels));
    all += term.labels;
  }
  std::string digits = where(all, [](char c) { return c <= '9'; });
  std::ranges::sort(digits, std::greater<>());
  std::string output =
      where(all, [&](char c) { return c > '9' && std::ranges::count(all, c) == 1; });
  std::ranges::sort(output);
  output = arrow == std::string::npos ? digits + output : equation.substr(arrow + 2);
  if (const size_t dots = output.find("..."); dots != std::string::npos)
    output.replace(dots, 3, digits);

  Term result = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    std::string needed = output;
    for (size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].labels;
    result = contracted(result, terms[i], needed);
  }
  result = simplified(result, output);
  if (!std::ranges::is_permutation(result.labels, output))
    refuse("its equation '{}' has a bad output", printable(equation));
  return result.in_order(output);
}

}  // namespace

Lowerings einsum_lowerings() { return {{"Einsum", {lower_einsum, "equation"}}}; }

}  // namespace tegula::onnx
