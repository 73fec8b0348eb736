#include "cli/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <type_traits>
#include <utility>

namespace yoke::cli {
namespace {

nlohmann::ordered_json json_real(double value) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  return value;
}

}  // namespace

struct Json::Value {
  nlohmann::ordered_json json = nlohmann::ordered_json::object();
};

Json::Json() : value_(std::make_unique<Value>()) {}
Json::Json(bool value) : Json() { value_->json = value; }
Json::Json(double value) : Json() { value_->json = json_real(value); }
Json::Json(std::int64_t value) : Json() { value_->json = value; }
Json::Json(std::uint64_t value) : Json() { value_->json = value; }
Json::Json(std::string_view text) : Json() { value_->json = std::string(text); }

Json::Json(View numbers) : Json(array()) {
  auto& elements = value_->json.get_ref<nlohmann::ordered_json::array_t&>();
  elements.resize(numbers.size);
  dispatch(numbers.dtype, [&](auto zero) {
    using T = decltype(zero);
    auto element = elements.begin();
    for (const T number : numbers.as<T>()) {
      if constexpr (std::is_floating_point_v<T>) {
        *element++ = json_real(number);
      } else {
        *element++ = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{number};
      }
    }
  });
}

Json::Json(const Json& other) : value_(std::make_unique<Value>(*other.value_)) {}
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  value_ = std::move(other.value_);
  return *this;
}

Json Json::array() {
  Json list;
  list.value_->json = nlohmann::ordered_json::array();
  return list;
}

Json& Json::set(const std::string& key, Json value) {
  value_->json[key] = std::move(value.value_->json);
  return *this;
}

Json& Json::push(Json value) {
  value_->json.push_back(std::move(value.value_->json));
  return *this;
}

std::string Json::text() const {
  return value_->json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace yoke::cli
