#pragma once

#include "import/tflite/model_file.h"

namespace tegula::tflite {

/// All of the elements, where `sparse.data` has only those that the sparsity lists.
Bytes densify(const file::Sparsity& sparsity, const Value& sparse);

}  // namespace tegula::tflite
