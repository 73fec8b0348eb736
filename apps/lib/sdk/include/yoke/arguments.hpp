// The options of a command, and the values that its user gave them.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "yoke/detail/number.hpp"
#include "yoke/error.hpp"

namespace yoke::plugin {

/// Of a file that an option names. No output may replace one that is read.
enum class FileUse : std::uint8_t {
  none,
  read,
  written,  ///< From Result::files, along with the other outputs.
  updated,  ///< It is read, and -o may replace it.
};

struct Option {
  std::string name;  ///< As it is typed: "--bins".
  std::string help{};
  /// What the help calls its values, a word for each: "N", or "LO HI". Empty for a flag.
  std::string values{};
  /// The value when the option is absent; if several, with spaces between.
  std::string fallback{};
  std::vector<std::string> choices{};
  bool required = false;  ///< `yoke study` and `yoke check` use the fallback all the same.
  std::vector<std::string> unless{};  ///< It is not required where one of these is given.
  FileUse file = FileUse::none;
};

/// The whole numbers that an option may take, both ends included.
struct Limits {
  std::uint64_t least = 0;
  std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
};

/// For Option::choices: `name(value)` of each of an enumeration's values.
template <class Values>
std::vector<std::string> names_of(const Values& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const auto value : values) names.emplace_back(name(value));
  return names;
}

/// The parts of `list` between separators. There is at least one, and any may be empty.
inline std::vector<std::string> split(std::string_view list, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : list) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

/// The options' values, by name. `index` picks one of an option's several values. Text that does
/// not read as asked throws an InvalidArgument that names the option.
class Arguments {
 public:
  void set(const std::string& option, std::vector<std::string> values) {
    given_[option] = {std::move(values)};
  }
  /// For an option that is given once more. The last time counts, except in each().
  void add(const std::string& option, std::vector<std::string> values) {
    given_[option].push_back(std::move(values));
  }
  void set_fallback(const std::string& option, std::vector<std::string> values) {
    fallbacks_[option] = {std::move(values)};
  }

  /// Whether the user gave the option.
  [[nodiscard]] bool has(std::string_view option) const { return given_.contains(option); }

  [[nodiscard]] const std::string& text(std::string_view option, std::size_t index = 0) const {
    const auto& known = has(option) ? given_ : fallbacks_;
    const auto found = known.find(option);
    if (found != known.end() && index < found->second.back().size()) {
      return found->second.back()[index];
    }
    throw InvalidArgument(std::string(option) + " needs a value");
  }

  [[nodiscard]] std::uint64_t whole(std::string_view option, Limits limits = {},
                                    std::size_t index = 0) const {
    const auto [least, most] = limits;
    const auto value = detail::read_number<std::uint64_t>(text(option, index));
    if (value && least <= *value && *value <= most) return *value;
    refuse(option, "a whole number from " + std::to_string(least) + " to " + std::to_string(most),
           index);
  }

  /// A finite number.
  [[nodiscard]] double real(std::string_view option, std::size_t index = 0) const {
    const auto value = detail::read_number<double>(text(option, index));
    if (value && std::isfinite(*value)) return *value;
    refuse(option, "a finite number", index);
  }

  /// The one of `values` that the option names.
  template <class Values>
  [[nodiscard]] auto choice(std::string_view option, const Values& values) const {
    std::string names;
    for (const auto value : values) {
      if (name(value) == text(option)) return value;
      names.append(names.empty() ? "" : ", ").append(name(value));
    }
    refuse(option, "one of " + names, 0);
  }

  /// The items of a list with commas. Each is the one value of `option`, to be read as above.
  [[nodiscard]] std::vector<Arguments> items(const std::string& option) const {
    std::vector<Arguments> all;
    for (std::string& item : split(text(option), ',')) {
      item.erase(item.find_last_not_of(' ') + 1).erase(0, item.find_first_not_of(' '));
      all.emplace_back().set(option, {item});
    }
    return all;
  }

  /// For each time that the user gave the option, these arguments as if that were the only time.
  [[nodiscard]] std::vector<Arguments> each(const std::string& option) const {
    std::vector<Arguments> all;
    if (!has(option)) return all;
    for (const auto& values : given_.at(option)) all.emplace_back(*this).set(option, values);
    return all;
  }

 private:
  [[noreturn]] void refuse(std::string_view option, const std::string& wanted,
                           std::size_t index) const {
    throw InvalidArgument(std::string(option) + " takes " + wanted + ", not '" +
                          text(option, index) + "'");
  }

  /// An option's values, for each time that it was given.
  using ByOption = std::map<std::string, std::vector<std::vector<std::string>>, std::less<>>;
  ByOption given_;
  ByOption fallbacks_;
};

}  // namespace yoke::plugin
