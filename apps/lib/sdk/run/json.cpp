#include "sdk/run/json.hpp"

#include <cmath>

namespace yoke::cli {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): it goes as deep as yoke's own objects do.
void name_non_finite(Json& json) {
  if (json.is_structured()) {
    for (Json& item : json) name_non_finite(item);
  } else if (json.is_number_float()) {
    const auto number = json.get<double>();
    if (std::isnan(number)) json = "nan";
    if (std::isinf(number)) json = number > 0 ? "inf" : "-inf";
  }
}

}  // namespace

std::string json_line(Json json) {
  name_non_finite(json);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace yoke::cli
