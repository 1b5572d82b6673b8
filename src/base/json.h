#pragma once

#include <nlohmann/json.hpp>

namespace tegula {

using Json = nlohmann::ordered_json;

/// Names in a model need not be valid UTF-8.
inline std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tegula
