// The options that every command and study takes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/options/logging.hpp"
#include "sdk/options/parser.hpp"
#include "yoke/io.hpp"
#include "yoke/observer.hpp"
#include "yoke/plugin.hpp"

namespace yoke::cli {

/// Where a command's data comes from.
struct DataOptions {
  std::vector<std::string> files{};
  /// Its dtype, size, rows and cols describe seeded data too.
  io::ReadOptions read{};
  std::uint64_t seed = 0;
};

struct CommonOptions {
  /// As they were typed, with any others of the program's, such as a study's.
  plugin::Arguments given{};
  RuntimeOptions runtime{.logger = stderr_logger("warning")};
  /// Its stop token is Ctrl-C. It has no observers.
  RunOptions run{};
  DataOptions data{};
  /// Absent unless the user chose.
  std::optional<Memory> memory{};
  std::uint64_t task_size = 0;
  unsigned warmup = 0;
  unsigned reps = 1;
  std::vector<SyncPoint> dump_at{};
  bool stream = false;
  bool verify = false;
  bool json = false;
  bool m5ops = false;
  bool nvtx = false;
  bool explain = false;
  /// File names; empty where the option is absent.
  std::string output{};
  std::string stats{};
  std::string trace{};
};

/// `own`, and then the common options.
std::vector<OptionGroup> with_common_options(std::vector<plugin::Option> own);

/// Throws InvalidArgument for a bad value. The operands are the input files.
CommonOptions read_common_options(const Parsed& parsed, std::stop_token stop);

/// The common options that ask for observers, and what reads them.
OptionGroup recording_group();
void read_recording(const plugin::Arguments& arguments, CommonOptions& options);
/// Throws InvalidArgument for a --dump-at that no observer would act on.
void refuse_idle_dump_at(const plugin::Arguments& arguments);

/// Throws Cancelled once the user has pressed Ctrl-C.
void check_interrupt(const RunOptions& run);

/// The value of a --device option.
Devices read_devices(const plugin::Arguments& arguments, std::string_view option);

inline constexpr std::array all_policies{Policy::automatic, Policy::dynamic, Policy::static_split,
                                         Policy::cpu, Policy::gpu};
inline constexpr std::array all_launches{Launch::automatic, Launch::resident, Launch::per_lease};
inline constexpr std::array all_backends{CpuBackend::tbb, CpuBackend::threads};
inline constexpr std::array all_sync_points{SyncPoint::after_launch, SyncPoint::after_cpu_join,
                                            SyncPoint::after_gpu_sync, SyncPoint::after_both};
inline constexpr std::array all_memories{Memory::pageable, Memory::pinned, Memory::device};

/// The most warm-ups, and the most repetitions.
inline constexpr unsigned max_reps = 1'000'000;

}  // namespace yoke::cli
