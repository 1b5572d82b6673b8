#pragma once

#include "data/input_source.h"

// Each format that becomes an array. The caller puts the file's name before the source's name and
// before any error.
namespace tegula::data {

/// An empty key leaves the choice of the array to its name or its shape.
Result<InputSource> read_npz(const RandomAccessFile& file, std::string_view key,
                             const Wanted& wanted);

/// WAV or FLAC.
bool starts_as_sound(std::string_view start);
/// Cut into windows of the input's length, of which the last is filled with silence.
Result<InputSource> read_sound(const RandomAccessFile& file, const Wanted& wanted);

/// CSV with a row for each sample, or with the rows and columns of one sample.
Result<InputSource> read_number_table(const RandomAccessFile& file, const Wanted& wanted);

/// A TensorProto, as ONNX's test data has.
Result<InputSource> read_onnx_tensor(const RandomAccessFile& file);

}  // namespace tegula::data
