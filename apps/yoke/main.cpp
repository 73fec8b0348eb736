// The `yoke` program: finds out which command the user means, and runs it.
#include "sdk/program/main.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "chai/chai.hpp"
#include "commands/built_in.hpp"
#include "sdk/program/command_line.hpp"
#include "sdk/run/run_command.hpp"
#include "study/study.hpp"
#include "tools/check.hpp"
#include "tools/info.hpp"
#include "watch/watch.hpp"

namespace yoke::cli {
namespace {

using plugin::Command;
using study::built_in_studies;
using study::Study;

bool is_help(const std::string& word) { return word == "-h" || word == "--help"; }

/// A workload's options as a study or a check takes them: none is required that has a fallback.
std::vector<plugin::Option> relaxed(std::vector<plugin::Option> options) {
  for (plugin::Option& option : options) option.required &= option.fallback.empty();
  return options;
}

std::string overview(const CommandLine& line) {
  std::string text =
      "Runs one job on CPU threads and a GPU at once.\n"
      "Usage: yoke [--plugin FILE] COMMAND [FILE...] [OPTIONS]\n\n";
  for (const Command& entry : line.commands()) text += listing(entry.name, entry.summary);
  for (const Study& each : built_in_studies()) text += listing("study " + each.name, each.summary);
  return text + listing("chai", "The Chai suite's 14 benchmarks, with its flags and output") +
         listing("watch", watch::summary) + listing("check", check_summary) +
         listing("info", info_summary) +
         "\nWith no FILE a command uses seeded data. yoke COMMAND --help lists its options.\n";
}

Reply command(const CommandLine& line, const Command& chosen) {
  std::string files;
  for (const plugin::Input& input : chosen.inputs) {
    files += (files.empty() ? " [" : " ") + input.name + (input.pooled ? "..." : "");
  }
  const std::string usage = "yoke " + chosen.name + files + (files.empty() ? "" : "]");
  return line.read({usage, chosen.summary, with_common_options(chosen.options)}, 1,
                   [&](const Parsed& parsed, const CommonOptions& options) {
                     return run_command(chosen, parsed.arguments, options);
                   });
}

Reply info(const CommandLine& line) {
  return line.read({"yoke info", info_summary, with_common_options({})}, 1,
                   [](const Parsed& parsed, const CommonOptions& options) {
                     refuse_operands(parsed.operands);
                     return run_info(options);
                   });
}

struct Studied {
  Command workload{};
  std::size_t verbs = 2;  ///< The count of words up to the end of its name.
  bool is_chais = false;
};

Studied studied_workload(const CommandLine& line, const Study& study) {
  if (const Command* found = find_named(line.commands(), line.word(2))) return {*found, 3};
  const std::size_t place = line.word(2) == "chai" ? 3 : 2;
  const std::vector<Command> chais = chai_commands(study.name != "alpha");
  if (const Command* found = find_named(chais, line.word(place))) return {*found, place + 1, true};
  if (place == 3)
    throw InvalidArgument("chai has no benchmark '" + line.word(3) + "'; see yoke chai --help");
  // The first command is the plugin's if there is one, and hist otherwise.
  return {line.commands().front()};
}

Reply run_study(const CommandLine& line) {
  const std::vector<Study> studies = built_in_studies();
  const Study* chosen = find_named(studies, line.word(1));
  if (chosen == nullptr) {
    if (is_help(line.word(1))) return {overview(line)};
    std::string names;
    for (const Study& entry : studies) names += (names.empty() ? "" : ", ") + entry.name;
    throw InvalidArgument(fmt::format("study takes one of {}, not '{}'", names, line.word(1)));
  }
  Syntax syntax{"yoke study " + chosen->name, chosen->summary, with_common_options({})};
  syntax.groups.front() = {"Options", chosen->options};
  const Studied studied = chosen->takes_workload ? studied_workload(line, *chosen) : Studied{};
  const Command& workload = studied.workload;
  if (chosen->takes_workload) {
    syntax.usage += " [WORKLOAD [FILE...]]";
    syntax.groups.push_back({"Options of " + workload.name, relaxed(workload.options), true});
  }
  return line.read(syntax, studied.verbs, [&](const Parsed& parsed, const CommonOptions& options) {
    if (!chosen->takes_workload) refuse_operands(parsed.operands);
    return Reply{chosen->run({parsed.arguments, options, workload, studied.is_chais})};
  });
}

Reply check(const CommandLine& line) {
  const Command* named_command = find_named(line.commands(), line.word(1));
  const std::vector<Command> chosen =
      named_command != nullptr ? std::vector{*named_command} : line.plugged();
  const auto syntax_for = [](const Command& entry) {
    return Syntax{"yoke check [--plugin FILE] [NAME [FILE...]]", check_summary,
                  with_common_options(relaxed(entry.options))};
  };
  if (chosen.empty()) {
    return line.read(syntax_for({}), 1, [](const Parsed&, const CommonOptions&) -> Reply {
      throw InvalidArgument("check needs --plugin FILE, or the name of a built-in command");
    });
  }
  CheckLog log;
  Reply reply;
  for (const Command& entry : chosen) {
    reply = line.read(syntax_for(entry), named_command != nullptr ? 2 : 1,
                      [&](const Parsed& parsed, const CommonOptions& options) {
                        check_command(entry, parsed.arguments, options, log);
                        return check_reply(log, options.json);
                      });
  }
  return reply;
}

/// Whether to run `yoke watch`. With --plugin, "watch" may be a command of the plugin's instead.
bool means_watch(const Words& words) {
  return !words.empty() && words.front() == "watch" &&
         std::none_of(words.begin(), std::ranges::find(words, "--"),
                      [](const std::string& word) { return word.starts_with("--plugin"); });
}

Reply run_yoke(const Words& words, const std::stop_token& stop) {
  // Chai's flags are a language of their own.
  if (!words.empty() && words.front() == "chai") {
    return run_chai({words.begin() + 1, words.end()}, stop);
  }
  const CommandLine line(words, stop, built_in_commands());
  const std::string verb = line.word(0);
  if (verb.empty()) return ask_for_command(overview(line));
  if (is_help(verb) || verb == "help") return {overview(line)};
  if (verb == "--version") return {fmt::format("yoke {}\n", version)};
  if (verb == "watch" && find_named(line.commands(), verb) == nullptr) {
    throw InvalidArgument("watch must be the first word, and takes only its own options");
  }
  if (verb == "info") return info(line);
  if (verb == "study") return run_study(line);
  if (verb == "check") return check(line);
  if (const Command* found = find_named(line.commands(), verb)) return command(line, *found);
  throw InvalidArgument(fmt::format("unknown {} '{}'; yoke --help lists the commands",
                                    verb.starts_with('-') ? "option" : "command", verb));
}

}  // namespace
}  // namespace yoke::cli

int main(int argc, char** argv) {
  // A watched program must not inherit the limits and the signal handling that yoke sets itself.
  if (yoke::cli::means_watch({argv + 1, argv + argc})) {
    return yoke::cli::answer([&] { return yoke::watch::run_watch({argv + 2, argv + argc}); });
  }
  return yoke::cli::run_main(argc, argv, yoke::cli::run_yoke);
}
