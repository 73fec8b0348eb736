// The options that every command and study takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "yoke/observer.hpp"
#include "yoke/plugin.hpp"

namespace yoke::cli {

/// Where a command's data comes from.
struct DataOptions {
  std::vector<std::string> files{};
  std::optional<DType> dtype{};
  std::optional<plugin::Shape> shape{};  ///< From --size, or from --rows and --cols.
  bool big_endian = false;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> page{};
  std::uint64_t seed = 0;
};

struct CommonOptions {
  RuntimeOptions runtime{};
  /// Its stop token is Ctrl-C. It has no observers.
  RunOptions run{};
  DataOptions data{};
  /// Absent unless the user chose.
  std::optional<Memory> memory{};
  std::uint64_t task_size = 0;
  unsigned warmup = 0;
  unsigned reps = 1;
  std::vector<SyncPoint> dump_at{};
  bool verify = false;
  bool json = false;
  bool m5ops = false;
  /// File names; empty where the option is absent.
  std::string output{};
  std::string stats{};
  std::string trace{};
};

}  // namespace yoke::cli
