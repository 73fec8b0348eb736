#include "mpi/request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "commands/commands.hpp"
#include "framework/options/paths.hpp"

namespace yoke::mpi {
namespace {

constexpr const char* usage = "mpirun -n N yoke-mpi hist|reduce FILE... [OPTIONS]";

// Each concerns a single run in a single process, or data that is not a stream of files.
constexpr std::array<std::string_view, 8> single_process_options{
    "--dump-at", "--explain", "--m5ops", "--memory", "--nvtx", "--plugin", "--seed", "--trace"};

cli::Syntax syntax_of(plugin::Command command) {
  command.options.push_back(
      {"--shard-size", "Elements that a rank draws at a time; rounded up to a power of two", "N"});
  cli::Syntax syntax{"mpirun -n N yoke-mpi " + command.name + " FILE...", command.summary,
                     cli::with_common_options(command.options)};
  for (cli::OptionGroup& group : syntax.groups) {
    for (plugin::Option& option : group.options) {
      if (std::ranges::count(single_process_options, option.name) != 0) {
        option.help = "Not in yoke-mpi";
      }
    }
  }
  return syntax;
}

}  // namespace

Request read_request(const cli::Words& words, const std::stop_token& stop) {
  const std::string verb = words.empty() ? "" : words.front();
  if (verb == "--version") return {fmt::format("yoke-mpi {}\n", version)};
  if (verb == "-h" || verb == "--help" || verb == "help") {
    return {
        fmt::format("Runs yoke on several machines.\nUsage: {}\n\n"
                    "yoke-mpi COMMAND --help lists the options.\n",
                    usage)};
  }
  if (verb != "hist" && verb != "reduce") throw InvalidArgument(fmt::format("usage: {}", usage));

  const plugin::Command command = verb == "hist" ? cli::hist_command() : cli::reduce_command();
  const cli::Parsed parsed = cli::parse(syntax_of(command), {words.begin() + 1, words.end()});
  if (!parsed.help.empty()) return {parsed.help};
  const plugin::Arguments& arguments = parsed.arguments;
  for (const std::string_view option : single_process_options) {
    if (arguments.has(option) || parsed.giving_way.has(option))
      throw InvalidArgument(fmt::format("yoke-mpi has no {}", option));
  }
  if (parsed.operands.empty()) throw InvalidArgument("yoke-mpi needs at least one FILE");
  cli::check_output_paths(parsed);
  constexpr std::uint64_t largest_shard = std::uint64_t{1} << 48;
  return {.command = command,
          .arguments = arguments,
          .options = cli::read_common_options(parsed, stop),
          .shard_size = arguments.has("--shard-size")
                            ? arguments.whole("--shard-size", {1, largest_shard})
                            : 0};
}

}  // namespace yoke::mpi
