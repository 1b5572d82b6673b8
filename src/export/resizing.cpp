#include "export/resizing.h"

namespace tegula::exporting {
namespace {

double position_of(const Resize::Sample& sample, Resize::Arithmetic arithmetic) {
  const double unit = arithmetic == Resize::Arithmetic::kFixed ? 1024 : 1;
  return sample.first + (sample.second - sample.first) * (sample.weight / unit);
}

}  // namespace

UsualResize::UsualResize(const Resize& op, const Shape& input, Resize::Arithmetic arithmetic) {
  for (const auto& [aligns, centres] : {std::pair{false, true}, {false, false}, {true, false}}) {
    const tflite::Mapping down{input[1], std::ssize(op.rows), aligns, centres};
    const tflite::Mapping across{input[2], std::ssize(op.columns), aligns, centres};
    const Resize own{arithmetic, down.samples(arithmetic), across.samples(arithmetic)};
    double largest = 0;
    for (const auto axis : {&Resize::rows, &Resize::columns}) {
      for (size_t i = 0; i < (op.*axis).size(); ++i)
        largest = std::max(largest, std::abs(position_of((op.*axis)[i], op.arithmetic) -
                                             position_of((own.*axis)[i], arithmetic)));
    }
    if (largest >= distance) continue;
    distance = largest;
    rows = down;
    resize = own;
  }
}

Neighbours::Neighbours(const Resize& op, int64_t axis, bool is_second)
    : weights{.type = DType::kFloat32, .shape = Shape(4, 1)} {
  const float unit = op.arithmetic == Resize::Arithmetic::kFixed ? 1024 : 1;
  std::vector<float> shares;
  for (const Resize::Sample& sample : axis == 1 ? op.rows : op.columns) {
    places.push_back(is_second ? sample.second : sample.first);
    shares.push_back(is_second ? sample.weight / unit : 1 - sample.weight / unit);
  }
  weights.shape[axis] = std::ssize(shares);
  weights.data = Bytes(std::move(shares));
}

}  // namespace tegula::exporting
