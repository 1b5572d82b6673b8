#pragma once

#include <random>

#include <gmock/gmock.h>
#include <tegula/tegula.hpp>

#include "api/packages.h"

namespace tegula::testing {

using ::testing::HasSubstr;

inline tg_source source_of(const std::string& package) {
  return {.size = sizeof(tg_source), .data = package.data(), .bytes = package.size()};
}

inline Model load(const std::string& package, int32_t device = TG_ANY_DEVICE) {
  return Model(source_of(package), device);
}

inline Values noise(size_t count, uint32_t seed = 0) {
  std::mt19937 random(seed);
  Values values(count);
  for (int8_t& value : values) value = static_cast<int8_t>(random());
  return values;
}

inline Values read(Context& context, int32_t output, size_t bytes) {
  Values values(bytes);
  context.read(output, values);
  return values;
}

/// One output for one input, in a context of its own.
inline Values run_once(const std::string& package, const Values& input, int32_t output = 0) {
  const Model model = load(package);
  Context context(model);
  context.write(0, input);
  context.run();
  return read(context, output, model.tensor(TG_OUTPUT, output).bytes);
}

/// For the result of a C call: that code, and a message with that text.
MATCHER_P2(FailsWith, status, text, "") {
  *result_listener << "with the message: " << tg_last_error();
  return arg == status && std::string(tg_last_error()).find(text) != std::string::npos;
}

}  // namespace tegula::testing
