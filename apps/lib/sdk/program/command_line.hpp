// The words that a program was given, and the commands that they may name.
#pragma once

#include <algorithm>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "sdk/options/common_options.hpp"
#include "sdk/run/reply.hpp"

namespace yoke::cli {

/// Null if none of `entries` has the name.
template <class Entry>
const Entry* find_named(const std::vector<Entry>& entries, const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  return found == entries.end() ? nullptr : &*found;
}

/// A line of a program's help.
std::string listing(const std::string& name, const std::string& summary);

/// The reply to a line that names no command.
Reply ask_for_command(const std::string& overview);

class CommandLine {
 public:
  /// It loads the plugin, if the words name one.
  CommandLine(Words words, std::stop_token stop, const std::vector<plugin::Command>& built_in);

  /// The words that are no common option, wherever those stand. Empty past the last.
  [[nodiscard]] std::string word(std::size_t index) const;
  [[nodiscard]] const std::vector<plugin::Command>& plugged() const { return plugged_; }
  /// The plugin's come first, and so take the place of a built-in one of the same name.
  [[nodiscard]] const std::vector<plugin::Command>& commands() const { return commands_; }

  using Action = std::function<Reply(const Parsed& parsed, const CommonOptions& options)>;
  /// Reads the line, whose first `verbs` operands name the command, and calls `act` with it. If the
  /// user asks for help, it gives that instead.
  [[nodiscard]] Reply read(const Syntax& syntax, std::size_t verbs, const Action& act) const;

 private:
  Words words_;
  std::stop_token stop_;
  Words leading_;
  std::vector<plugin::Command> plugged_;
  std::vector<plugin::Command> commands_;
};

}  // namespace yoke::cli
