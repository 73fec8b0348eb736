// Builds JSON, and keeps nlohmann/json, which is slow to compile, to one file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "yoke/view.hpp"

namespace yoke::cli {

/// Json().set("name", "pad").set("rows", Json::array().push(1).push(2.5))
class Json {
 public:
  /// An empty object.
  Json();
  static Json array();

  // NOLINTBEGIN(*-explicit-*)
  Json(bool value);
  /// NaN and the infinities become "nan", "inf" and "-inf".
  Json(double value);
  Json(std::int64_t value);
  Json(std::uint64_t value);
  Json(int value) : Json(std::int64_t{value}) {}
  Json(unsigned value) : Json(std::uint64_t{value}) {}
  /// Bytes that are not UTF-8 become U+FFFD.
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  // NOLINTEND(*-explicit-*)
  /// An array of the numbers.
  explicit Json(View numbers);

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  /// Keys keep the order in which they are set.
  Json& set(const std::string& key, Json value);
  Json& push(Json value);

  /// One line, with its newline.
  [[nodiscard]] std::string text() const;

 private:
  struct Value;
  std::unique_ptr<Value> value_;
};

}  // namespace yoke::cli
