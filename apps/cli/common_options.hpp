// The options that every command and study takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "yoke/formats/input_file.hpp"
#include "yoke/observer.hpp"
#include "yoke/plugin.hpp"

namespace yoke::cli {

/// Where a command's data comes from.
struct DataOptions {
  std::vector<std::string> files{};
  /// Its dtype, size, rows and cols describe seeded data too.
  formats::ReadOptions read{};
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
  bool nvtx = false;
  /// File names; empty where the option is absent.
  std::string output{};
  std::string stats{};
  std::string trace{};
};

}  // namespace yoke::cli
