// The JSON of stats and traces. nlohmann is slow to compile, so only their writers include this.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace yoke::detail {

using Json = nlohmann::ordered_json;
/// A vector of keys and values. Its emplace_back does not search the keys, as Json's [] does.
using JsonObject = Json::object_t;

/// Before nlohmann's version 3.11, JsonObject's own constructor takes no such list.
inline JsonObject json_object(std::initializer_list<JsonObject::value_type> fields) {
  return {fields.begin(), fields.end()};
}

/// ASCII alone, since some readers split lines at U+2028. What is not UTF-8 becomes U+FFFD.
inline std::string json_text(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace yoke::detail
