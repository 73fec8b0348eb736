// The `yoke-mpi` program. Only the root replies, or reports a failure.
#include "sdk/program/main.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "commands/built_in.hpp"
#include "mpi/run_on_ranks.hpp"
#include "sdk/data/host.hpp"
#include "sdk/program/command_line.hpp"

namespace yoke::mpi {
namespace {

// Each concerns a single run in a single process, or data that is not a stream of files.
constexpr std::array<std::string_view, 7> single_process_options{
    "--dump-at", "--explain", "--m5ops", "--memory", "--nvtx", "--seed", "--trace"};

std::string overview(const cli::CommandLine& line) {
  std::string text =
      "Runs yoke on several machines.\n"
      "Usage: mpirun -n N yoke-mpi [--plugin FILE] COMMAND FILE... [OPTIONS]\n\n";
  for (const plugin::Command& entry : line.commands()) {
    if (entry.is_piecewise) text += cli::listing(entry.name, entry.summary);
  }
  return text + "\nyoke-mpi COMMAND --help lists the options.\n";
}

cli::Syntax syntax_of(const plugin::Command& command) {
  cli::Syntax syntax{"mpirun -n N yoke-mpi " + command.name + " FILE...", command.summary,
                     cli::with_common_options(command.options)};
  syntax.groups.push_back(
      {"Options",
       {{"--shard-size", "Elements that a rank draws at a time; rounded up to a power of two",
         "N"}}});
  for (cli::OptionGroup& group : std::span(syntax.groups).subspan(1)) {
    for (plugin::Option& option : group.options) {
      if (std::ranges::count(single_process_options, option.name) != 0) {
        option.help = "Not in yoke-mpi";
      }
    }
  }
  return syntax;
}

void refuse_single_process(const plugin::Command& command, const cli::Parsed& parsed) {
  for (const std::string_view option : single_process_options) {
    if (parsed.common.has(option)) throw InvalidArgument(fmt::format("yoke-mpi has no {}", option));
  }
  if (parsed.operands.empty()) throw InvalidArgument("yoke-mpi needs at least one FILE");
  if (cli::can_stream(command, parsed.arguments)) return;
  std::string typed = command.name;
  for (const plugin::Option& option : command.options) {
    const std::string words = cli::as_typed(option, parsed.arguments);
    if (words != cli::as_typed(option, {})) typed += ' ' + words;
  }
  throw InvalidArgument(typed + " needs all its input in memory, so yoke-mpi cannot run it");
}

struct Request {
  plugin::Command command;
  plugin::Arguments arguments;
  cli::CommonOptions options;
};

/// Sets `request`, unless the reply is all that the user asked for.
cli::Reply read_request(const cli::CommandLine& line, std::optional<Request>& request) {
  const std::string verb = line.word(0);
  if (verb == "--version") return {fmt::format("yoke-mpi {}\n", version)};
  if (verb == "-h" || verb == "--help" || verb == "help") return {overview(line)};
  const plugin::Command* command = cli::find_named(line.commands(), verb);
  if (command == nullptr) return cli::ask_for_command(overview(line));
  if (!command->is_piecewise) {
    throw InvalidArgument("yoke-mpi cannot run " + verb +
                          ", whose result is not merged from pieces; --help lists those that are");
  }
  return line.read(syntax_of(*command), 1,
                   [&](const cli::Parsed& parsed, const cli::CommonOptions& options) {
                     refuse_single_process(*command, parsed);
                     request = {*command, parsed.arguments, options};
                     return cli::Reply{};
                   });
}

cli::Reply run_yoke_mpi(const cli::Words& words, const std::stop_token& stop) {
  World world;
  try {
    cli::Reply help;
    std::optional<Request> request;
    world.together([&] { help = read_request({words, stop, cli::built_in_commands()}, request); });
    world.require_same(pack(request.has_value()), "only some of the ranks are asked to run a job");
    if (!request) return world.is_root() ? help : cli::Reply{};
    return run_on_ranks(world, request->command, request->arguments, request->options);
  } catch (const std::exception& error) {
    if (!world.failed_together()) world.abort(error.what());
    if (world.is_root()) throw;
    // Were another rank to exit with a failure, the launcher might kill the root before it spoke.
    return {};
  }
}

}  // namespace
}  // namespace yoke::mpi

int main(int argc, char** argv) { return yoke::cli::run_main(argc, argv, yoke::mpi::run_yoke_mpi); }
