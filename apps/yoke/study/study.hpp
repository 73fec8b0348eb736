// What `yoke study NAME` runs. A study is listed in studies.cpp, and its library links yoke_cli.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sdk/base/terminal.hpp"
#include "sdk/data/prepared.hpp"
#include "sdk/options/common_options.hpp"
#include "yoke/plugin.hpp"

namespace yoke::cli {

struct StudyRequest {
  /// The study's own options, the workload's, and the common ones as they were typed.
  plugin::Arguments arguments{};
  /// Make the Runtime from `options.runtime`, or from a changed copy.
  CommonOptions options{};
  /// The workload that the user named, or hist. Empty unless Study::takes_workload.
  plugin::Command workload{};
  /// Whether the workload's result is checked once even without --verify.
  bool checks_once = false;

  /// Loads the workload's data, which is pinned unless the user chose.
  [[nodiscard]] Prepared prepare(Runtime& runtime) const {
    CommonOptions placed = options;
    placed.memory = options.memory.value_or(Memory::pinned);
    return {workload, arguments, placed, runtime};
  }
};

struct Study {
  std::string name;
  std::string summary{};
  std::vector<plugin::Option> options{};
  bool takes_workload = false;
  /// Returns what goes to stdout: a table, or one JSON object under `options.json`.
  /// InvalidArgument is exit 2, and any other exception exit 1.
  std::function<std::string(const StudyRequest&)> run{};
};

std::vector<Study> built_in_studies();

}  // namespace yoke::cli
