// Reads a command line, and keeps CLI11, which is slow to compile, to one file.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sdk/base/words.hpp"
#include "yoke/plugin.hpp"

namespace yoke::cli {

struct OptionGroup {
  std::string title;
  /// A name may list aliases, as "-d,--device" does. Arguments knows the option by the first.
  std::vector<plugin::Option> options;
  /// For common options that a plugin may have had first: a command's own of the same name wins.
  bool gives_way = false;
};

/// Drops, from the groups that give way, each option whose name one of `own` has.
void give_way(std::vector<OptionGroup>& groups, const std::vector<plugin::Option>& own);

struct Syntax {
  std::string usage;  ///< Such as "yoke hist [FILE...]".
  std::string summary{};
  std::vector<OptionGroup> groups{};
};

struct Parsed {
  plugin::Arguments arguments{};
  Words operands{};
  /// If it is not empty, the user asked for it, and nothing else was read.
  std::string help{};
  plugin::Arguments giving_way{};              ///< Those of such groups, apart from the rest.
  std::map<std::string, Words> every_value{};  ///< For an option that may be given many times.
  Words files_read{};  ///< The options that were given and name a file, by its use.
  Words files_written{};
};

/// Throws InvalidArgument for an option that is unknown, missing, or not among its choices.
/// Of an option given twice, the last counts.
Parsed parse(const Syntax& syntax, const Words& words);

/// Picks out these options alone. Every other word is an operand, -h included.
Parsed skim(const std::vector<OptionGroup>& groups, const Words& words);

/// The option as if it were typed, such as "--range 0 1": as given, or else with its fallback.
/// Empty if it has neither.
std::string as_typed(const plugin::Option& option, const plugin::Arguments& arguments);

/// Throws InvalidArgument if there are any.
void refuse_operands(const Words& operands);

/// Throws InvalidArgument if the user gave one of these options, which do not apply to `what`.
void refuse_options(const plugin::Arguments& arguments, const Words& options,
                    const std::string& what);

}  // namespace yoke::cli
