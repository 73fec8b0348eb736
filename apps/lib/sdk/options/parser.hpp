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
  /// The options are a command's own. Each wins over any option of the program's with its name.
  bool own = false;
};

struct Syntax {
  std::string usage;  ///< Such as "yoke hist [FILE...]".
  std::string summary{};
  std::vector<OptionGroup> groups{};
};

struct Parsed {
  /// The program's options. One whose name the command has taken keeps its fallback.
  plugin::Arguments common{};
  Words operands{};
  /// What the command sees: its own options, and the program's that have other names.
  plugin::Arguments arguments{};
  /// If it is not empty, the user asked for it, and nothing else was read.
  std::string help{};
  Words files_read{};  ///< The options that were given and name a file, by its use.
  Words files_written{};
  Words files_updated{};
};

/// Throws InvalidArgument for an option that is unknown, missing, or not among its choices.
/// Of an option given twice, the last counts, except in Arguments::each.
Parsed parse(const Syntax& syntax, const Words& words);

/// A first look, before the command and its options are known, which refuses nothing. It gives the
/// value of each of these options that has one, and every other word as an operand.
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
