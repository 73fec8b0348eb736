#include "sdk/program/plugin_loader.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

namespace yoke::cli {
namespace {

[[noreturn]] void refuse_plugin(const std::string& path, const std::string& cause) {
  throw InvalidArgument(fmt::format("the plugin {} {}", path, cause));
}

template <class Function>
Function* exported(void* library, const char* symbol, const std::string& path) {
  void* address = dlsym(library, symbol);
  if (address == nullptr) refuse_plugin(path, "exports no commands: it lacks YOKE_PLUGIN");
  return reinterpret_cast<Function*>(address);
}

void check_version(void* library, const std::string& path) {
  const std::string built_for = exported<const char*()>(library, "yoke_plugin_version", path)();
  if (built_for == version) return;
  refuse_plugin(path,
                fmt::format("was built for yoke version {}, and this is version {}; rebuild it",
                            built_for, version));
}

void* open_plugin(const std::string& path) {
  // Given no slash, dlopen would search the system's folders instead of this one.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  if (void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    check_version(library, path);
    return library;
  }
  const std::string cause = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc's is per thread.
  // A plugin for another version may fail on a missing symbol. Load it lazily to name the version
  // instead.
  if (void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL)) check_version(library, path);
  refuse_plugin(path, "cannot be loaded: " + cause);
}

void check_declaration(const plugin::Command& command, const std::string& path) {
  const std::string& name = command.name;
  if (name.empty() || name.starts_with('-') || name == "chai" || name == "check" ||
      name == "help" || name == "info" || name == "study") {
    refuse_plugin(path, "cannot name a command '" + name + "'");
  }
  if (std::ranges::count(command.options, "--plugin", &plugin::Option::name) != 0) {
    refuse_plugin(path, "cannot give " + name + " an option --plugin");
  }
  if (!command.prepare) refuse_plugin(path, "gives " + name + " no `prepare` function");
  if (command.inputs.size() > 1 && std::ranges::any_of(command.inputs, &plugin::Input::pooled)) {
    refuse_plugin(path, "gives " + name + " a pooled input beside others");
  }
  if (!command.columns.empty() && (command.inputs.size() != 1 || command.inputs.front().pooled)) {
    refuse_plugin(path, "gives " + name + " `columns`, which need a sole input that is not pooled");
  }
}

}  // namespace

std::vector<plugin::Command> load_plugin(const std::string& path) {
  std::vector<plugin::Command> commands;
  exported<void(std::vector<plugin::Command>*)>(open_plugin(path), "yoke_plugin_commands",
                                                path)(&commands);
  if (commands.empty()) refuse_plugin(path, "exports no commands");
  for (const plugin::Command& command : commands) {
    check_declaration(command, path);
    if (std::ranges::count(commands, command.name, &plugin::Command::name) > 1) {
      refuse_plugin(path, "has two commands named " + command.name);
    }
  }
  return commands;
}

}  // namespace yoke::cli
