#include "sdk/options/paths.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

namespace yoke::cli {
namespace {

struct NamedPath {
  std::string role;
  std::string path;
};

std::vector<NamedPath> common_outputs(const plugin::Arguments& common) {
  std::vector<NamedPath> outputs;
  if (common.has("-o")) outputs.push_back({"-o", output_path(common)});
  for (const char* option : {"--stats", "--trace", "--svg"}) {
    if (common.has(option)) outputs.push_back({option, common.text(option)});
  }
  return outputs;
}

/// Empty if the path cannot be resolved.
std::filesystem::path resolved(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

void refuse_overwriting(const NamedPath& output, const Words& options,
                        const plugin::Arguments& arguments) {
  for (const std::string& option : options) {
    for (const plugin::Arguments& once : arguments.each(option)) {
      if (!same_file(output.path, once.text(option))) continue;
      throw InvalidArgument(output.role + " would overwrite the file of " + option);
    }
  }
}

}  // namespace

bool same_file(const std::string& first, const std::string& second) {
  struct stat one{};
  struct stat other{};
  if (stat(first.c_str(), &one) == 0 && stat(second.c_str(), &other) == 0) {
    return one.st_dev == other.st_dev && one.st_ino == other.st_ino && !S_ISCHR(one.st_mode);
  }
  const std::filesystem::path path = resolved(first);
  return !path.empty() && path == resolved(second);
}

std::string output_path(const plugin::Arguments& arguments) {
  if (!arguments.has("-o")) return {};
  return arguments.text("-o") == "-" ? "/dev/stdout" : arguments.text("-o");
}

bool writes_to_stdout(const plugin::Arguments& arguments) {
  return std::ranges::any_of(common_outputs(arguments), [](const NamedPath& output) {
    return same_file(output.path, "/dev/stdout");
  });
}

void check_output_paths(const Parsed& parsed) {
  std::vector<NamedPath> taken;
  if (parsed.common.has("--json")) taken.push_back({"--json", "/dev/stdout"});
  std::vector<NamedPath> outputs = common_outputs(parsed.common);
  for (const std::string& option : parsed.files_written) {
    outputs.insert(outputs.begin(), {option, parsed.arguments.text(option)});
  }
  for (NamedPath& output : outputs) {
    for (const NamedPath& other : taken) {
      if (same_file(output.path, other.path)) {
        throw InvalidArgument(other.role + " and " + output.role + " both write to " + output.path);
      }
    }
    for (const std::string& input : parsed.operands) {
      if (output.role != "-o" && same_file(output.path, input == "-" ? "/dev/stdin" : input)) {
        throw InvalidArgument(output.role + " would overwrite the input " + input);
      }
    }
    refuse_overwriting(output, parsed.files_read, parsed.arguments);
    if (output.role != "-o") refuse_overwriting(output, parsed.files_updated, parsed.arguments);
    taken.push_back(std::move(output));
  }
}

}  // namespace yoke::cli
