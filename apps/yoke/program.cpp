#include "yoke/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "chai/chai.hpp"
#include "commands/commands.hpp"
#include "framework/options/paths.hpp"
#include "framework/program/plugin_loader.hpp"
#include "framework/run/run_command.hpp"
#include "study/study.hpp"
#include "tools/check.hpp"
#include "tools/info.hpp"

namespace yoke::cli {
namespace {

using plugin::Command;

template <class Entry>
const Entry* find_named(const std::vector<Entry>& entries, const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  return found == entries.end() ? nullptr : &*found;
}

std::string listing(const std::string& name, const std::string& summary) {
  return fmt::format("  {:<15} {}\n", name, summary);
}

std::string usage_of(const Command& command) {
  std::string files;
  for (const plugin::Input& input : command.inputs) {
    files += (files.empty() ? "" : " ") + input.name + (input.pooled ? "..." : "");
  }
  return "yoke " + command.name + (files.empty() ? "" : " [" + files + "]");
}

/// A workload's options as a study or a check takes them: none is required that has a fallback.
std::vector<plugin::Option> relaxed(std::vector<plugin::Option> options) {
  for (plugin::Option& option : options) option.required &= option.fallback.empty();
  return options;
}

class Program {
 public:
  Program(Words words, std::stop_token stop) : words_(std::move(words)), stop_(std::move(stop)) {
    std::vector<OptionGroup> common = with_common_options({});
    std::erase_if(common, std::mem_fn(&OptionGroup::gives_way));
    const plugin::Arguments first = skim(common, words_).arguments;
    if (first.has("--plugin")) plugged_ = load_plugin(first.text("--plugin"));

    // Common options may come anywhere, so only with them gone do the command's words come first.
    common = with_common_options({});
    for (const Command& entry : plugged_) give_way(common, entry.options);
    leading_ = skim(common, words_).operands;
    commands_ = plugged_;
    std::ranges::move(built_in_commands(), std::back_inserter(commands_));
  }

  [[nodiscard]] Reply run() const {
    const std::string verb = word(0);
    if (verb.empty()) throw InvalidArgument("name a command\n\n" + overview());
    if (verb == "-h" || verb == "--help" || verb == "help") return {overview()};
    if (verb == "--version") return {fmt::format("yoke {}\n", version)};
    if (verb == "info") return info();
    if (verb == "study") return study();
    if (verb == "check") return check();
    if (const Command* found = find_named(commands_, verb)) return command(*found);
    throw InvalidArgument(fmt::format("unknown {} '{}'; yoke --help lists the commands",
                                      verb.starts_with('-') ? "option" : "command", verb));
  }

 private:
  [[nodiscard]] std::string word(std::size_t index) const {
    return index < leading_.size() ? leading_[index] : "";
  }

  [[nodiscard]] std::string overview() const {
    std::string text =
        "Runs one job on CPU threads and a GPU at once.\n"
        "Usage: yoke [--plugin FILE] COMMAND [FILE...] [OPTIONS]\n\n";
    for (const Command& entry : commands_) text += listing(entry.name, entry.summary);
    for (const Study& entry : studies_) text += listing("study " + entry.name, entry.summary);
    return text + listing("chai", "Chai's pad, hsti and hsto, with its flags and output") +
           listing("check", check_summary) + listing("info", info_summary) +
           "\nWith no FILE a command uses seeded data. yoke COMMAND --help lists its options.\n";
  }

  /// Reads the line, whose first `verbs` operands name the command, and calls `act` with it.
  template <class Act>
  Reply with_options(const Syntax& syntax, std::size_t verbs, Act act) const {
    Parsed parsed = parse(syntax, words_);
    if (!parsed.help.empty()) return {parsed.help};
    verbs = std::min(verbs, parsed.operands.size());
    parsed.operands.erase(parsed.operands.begin(),
                          parsed.operands.begin() + static_cast<std::ptrdiff_t>(verbs));
    const CommonOptions options = read_common_options(parsed, stop_);
    check_output_paths(parsed);
    return act(parsed.arguments, options);
  }

  [[nodiscard]] Reply command(const Command& chosen) const {
    return with_options({usage_of(chosen), chosen.summary, with_common_options(chosen.options)}, 1,
                        [&](const auto& arguments, const auto& options) {
                          return run_command(chosen, arguments, options);
                        });
  }

  [[nodiscard]] Reply info() const {
    return with_options({"yoke info", info_summary, with_common_options({})}, 1,
                        [](const auto& /*arguments*/, const auto& options) {
                          refuse_operands(options.data.files);
                          return run_info(options);
                        });
  }

  [[nodiscard]] Reply study() const {
    const Study* chosen = find_named(studies_, word(1));
    if (chosen == nullptr) {
      if (word(1) == "-h" || word(1) == "--help") return {overview()};
      std::string names;
      for (const Study& entry : studies_) names += (names.empty() ? "" : ", ") + entry.name;
      throw InvalidArgument(fmt::format("study takes one of {}, not '{}'", names, word(1)));
    }
    Syntax syntax{"yoke study " + chosen->name, chosen->summary,
                  with_common_options(chosen->options)};
    const Command* named_workload = nullptr;
    Command workload;
    if (chosen->takes_workload) {
      named_workload = find_named(commands_, word(2));
      // The first command is the plugin's if there is one, and hist otherwise.
      workload = named_workload != nullptr ? *named_workload : commands_.front();
      syntax.usage += " [WORKLOAD [FILE...]]";
      syntax.groups.push_back({"Options of " + workload.name, relaxed(workload.options)});
    }
    return with_options(syntax, named_workload != nullptr ? 3 : 2,
                        [&](const auto& arguments, const auto& options) {
                          if (!chosen->takes_workload) refuse_operands(options.data.files);
                          if (options.explain)
                            throw InvalidArgument("a study does not take --explain");
                          return Reply{chosen->run({arguments, options, workload})};
                        });
  }

  [[nodiscard]] Reply check() const {
    const Command* named_command = find_named(commands_, word(1));
    const std::vector<Command> chosen =
        named_command != nullptr ? std::vector{*named_command} : plugged_;
    const auto syntax_for = [](const Command& entry) {
      return Syntax{"yoke check [--plugin FILE] [NAME [FILE...]]", check_summary,
                    with_common_options(relaxed(entry.options))};
    };
    if (chosen.empty()) {
      return with_options(syntax_for({}), 1, [](const auto&, const auto&) -> Reply {
        throw InvalidArgument("check needs --plugin FILE, or the name of a built-in command");
      });
    }
    CheckLog log;
    Reply reply;
    for (const Command& entry : chosen) {
      reply = with_options(syntax_for(entry), named_command != nullptr ? 2 : 1,
                           [&](const auto& arguments, const auto& options) {
                             check_command(entry, arguments, options, log);
                             return check_reply(log, options.json);
                           });
    }
    return reply;
  }

  Words words_;
  std::stop_token stop_;
  Words leading_;
  std::vector<Command> plugged_;
  std::vector<Command> commands_;
  std::vector<Study> studies_ = built_in_studies();
};

}  // namespace

Reply run_program(const Words& words, const std::stop_token& stop) {
  // Chai's flags are a language of their own.
  if (!words.empty() && words.front() == "chai") {
    return run_chai({words.begin() + 1, words.end()}, stop);
  }
  return Program(words, stop).run();
}

}  // namespace yoke::cli
