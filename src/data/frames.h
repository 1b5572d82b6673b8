#pragma once

#include "data/input_source.h"

// How an array that holds more than one input is cut along its first axis.
namespace tegula::data {

struct Cut {
  int64_t count = 1;
  Shape each;  ///< With the axes of size 1 that the array leaves out.
  /// The array has an axis in front of those of the input.
  bool has_own_axis = false;
  /// How many parts in a row belong together, where the array has two axes in front.
  int64_t run_length = 1;
};

/// For running. Nothing where the model takes the array whole, as one input or as a batch, or where
/// it does not fit at all.
std::optional<Cut> frames_in(const InputSource& source, const Wanted& wanted);

/// For evaluating: the array as one or many inputs of shape `one`, in either layout. For a model
/// with state, each sample may itself be a stack of them.
std::optional<Cut> samples_in(const Shape& array, const Shape& one, bool has_state);

/// Whether `samples_in` finds any, for any shape that the input may have.
bool holds_samples(const Shape& array, const ModelPorts& ports, size_t input);

}  // namespace tegula::data
