#pragma once

#include <map>
#include <string_view>

namespace tegula::tflite {

/// Words apart by spaces, each a letter and then numbers apart by commas.
///
/// Inputs, with their shapes: `x` computed data, `c` constant data, `w` weights, `b` a bias, `v` a
/// variable, `V` a cell state, `n` computed int32, `?` computed bool. `=` lists constant int32
/// values, and `-` is an input left out.
/// Outputs: `o` data, `q` data with scale 1/steps and a zero point, `8` int8, `f` float32, `i`
/// int32, `!` bool. Without any, there is one `o`.
/// `@` gives the options' tag and then their fields. A recipe that starts with `#` is a remark.
const std::map<std::string_view, std::string_view>& sample_recipes();

}  // namespace tegula::tflite
