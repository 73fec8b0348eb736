#include "yoke/plugin.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>

#include "yoke/detail/number.hpp"

namespace yoke::plugin {
namespace {

[[noreturn]] void refuse_value(std::string_view option, const std::string& wanted,
                               const std::string& text) {
  throw InvalidArgument(std::string(option) + " takes " + wanted + ", not '" + text + "'");
}

std::string element_text(View view, std::uint64_t index) {
  std::array<char, 32> digits{};
  char* const end = dispatch(view.dtype, [&](auto zero) {
    return std::to_chars(digits.begin(), digits.end(), view.as<decltype(zero)>()[index]).ptr;
  });
  return {digits.data(), end};
}

std::string array_text(View view) {
  return std::to_string(view.size) + " elements of " + std::string(name(view.dtype));
}

}  // namespace

void Arguments::set(const std::string& option, std::vector<std::string> values) {
  given_[option] = std::move(values);
}

void Arguments::set_fallback(const std::string& option, std::vector<std::string> values) {
  fallbacks_[option] = std::move(values);
}

bool Arguments::has(std::string_view option) const { return given_.contains(option); }

const std::string& Arguments::text(std::string_view option, std::size_t index) const {
  const auto& source = has(option) ? given_ : fallbacks_;
  if (const auto found = source.find(option);
      found != source.end() && index < found->second.size()) {
    return found->second[index];
  }
  throw InvalidArgument(std::string(option) + " needs a value");
}

std::uint64_t Arguments::whole(std::string_view option, Limits limits, std::size_t index) const {
  const auto [least, most] = limits;
  const auto value = detail::read_number<std::uint64_t>(text(option, index));
  if (value && least <= *value && *value <= most) return *value;
  refuse_value(option,
               "a whole number from " + std::to_string(least) + " to " + std::to_string(most),
               text(option, index));
}

double Arguments::real(std::string_view option, std::size_t index) const {
  const auto value = detail::read_number<double>(text(option, index));
  if (value && std::isfinite(*value)) return *value;
  refuse_value(option, "a finite number", text(option, index));
}

Layout Result::layout() const {
  if (!array) throw InvalidArgument("this command has no array for -o to write");
  Layout layout{array->dtype, shape.value_or(Shape{array->size}), colour, false, metadata};
  if (layout.size() == array->size) return layout;
  throw Error("the command's result has " + std::to_string(array->size) +
              " elements, but says that it is " + layout.text());
}

std::string difference(View result, View reference) {
  if (result.on_device || reference.on_device) {
    throw InvalidArgument("only arrays in host memory can be compared");
  }
  if (result.dtype != reference.dtype || result.size != reference.size) {
    return "the result has " + array_text(result) + ", and the reference " + array_text(reference);
  }
  const std::uint64_t bytes = result.bytes().size;
  if (bytes == 0 || std::memcmp(result.data, reference.data, bytes) == 0) return {};
  const auto* first = static_cast<const std::byte*>(result.data);
  const auto* odd =
      std::mismatch(first, first + bytes, static_cast<const std::byte*>(reference.data)).first;
  const std::uint64_t index = static_cast<std::uint64_t>(odd - first) / size_of(result.dtype);
  return "element " + std::to_string(index) + " is " + element_text(result, index) +
         ", and the reference has " + element_text(reference, index);
}

}  // namespace yoke::plugin
