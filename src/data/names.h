#pragma once

#include <string>
#include <vector>

// What the names of files, arrays and columns say about their content.
namespace tegula::data {

/// The runs of letters and digits, in lower case. Any byte past ASCII counts as a letter.
std::vector<std::string> words_of(std::string_view name);

/// The words joined, so that "Ankle boot" and "ankle_boot" are the same.
std::string folded(std::string_view name);

/// Whether it is a usual name for samples' true classes, such as `labels` or `y_test`.
bool names_truth(std::string_view name);

/// The word that names a part of a data set: "train", "val" or "test". Empty if there is none.
std::string_view part_named_by(std::string_view name);

}  // namespace tegula::data
