#include "sdk/program/command_line.hpp"

#include <fmt/format.h>

#include <utility>

#include "sdk/options/paths.hpp"
#include "sdk/program/plugin_loader.hpp"

namespace yoke::cli {

std::string listing(const std::string& name, const std::string& summary) {
  return fmt::format("  {:<15} {}\n", name, summary);
}

Reply ask_for_command(const std::string& overview) {
  return {.err = complaint("name a command") + '\n' + overview, .status = exit_bad_usage};
}

CommandLine::CommandLine(Words words, std::stop_token stop,
                         const std::vector<plugin::Command>& built_in)
    : words_(std::move(words)), stop_(std::move(stop)) {
  const Parsed first = skim(with_common_options({}), words_);
  if (first.common.has("--plugin")) plugged_ = load_plugin(first.common.text("--plugin"));
  leading_ = first.operands;
  commands_ = plugged_;
  commands_.insert(commands_.end(), built_in.begin(), built_in.end());
}

std::string CommandLine::word(std::size_t index) const {
  return index < leading_.size() ? leading_[index] : "";
}

Reply CommandLine::read(const Syntax& syntax, std::size_t verbs, const Action& act) const {
  Parsed parsed = parse(syntax, words_);
  if (!parsed.help.empty()) return {parsed.help};
  Words& operands = parsed.operands;
  operands.erase(operands.begin(),
                 operands.begin() + static_cast<std::ptrdiff_t>(std::min(verbs, operands.size())));
  const CommonOptions options = read_common_options(parsed, stop_);
  check_output_paths(parsed);
  return act(parsed, options);
}

}  // namespace yoke::cli
