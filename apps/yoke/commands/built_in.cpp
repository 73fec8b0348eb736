// built_in.inc is generated, with a YOKE_ENTRY for each yoke_command.
#include "commands/built_in.hpp"

#define YOKE_ENTRY(entry) extern "C" void entry(std::vector<yoke::plugin::Command>* commands);
#include "built_in.inc"
#undef YOKE_ENTRY

std::vector<yoke::plugin::Command> yoke::cli::built_in_commands() {
  std::vector<plugin::Command> all;
  const auto add = [&](auto* entry) {
    std::vector<plugin::Command> commands;
    entry(&commands);
    all.insert(all.end(), commands.begin(), commands.end());
  };
#define YOKE_ENTRY(entry) add(entry);
#include "built_in.inc"  // NOLINT(*-duplicate-include)
#undef YOKE_ENTRY
  return all;
}
