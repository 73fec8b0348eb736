// A workload with its data and a warm runtime, which a study runs again and again.
#pragma once

#include <memory>
#include <string>

#include "sdk/data/prepared.hpp"
#include "study/study.hpp"
#include "yoke/runtime.hpp"

namespace yoke::study {

/// Policy::automatic gives each likely choice two runs before it settles.
inline constexpr unsigned runs_to_settle = 6;

class LoadedWorkload {
 public:
  /// Uses the emulated device if the user named no device and there is no GPU. Seeded data of no
  /// stated size starts small, and grows until a run is long enough to measure.
  explicit LoadedWorkload(StudyRequest request);

  /// The user's options, under another policy.
  [[nodiscard]] RunOptions options(Policy policy) const;
  /// The same for a static split.
  [[nodiscard]] RunOptions options(double alpha) const;

  /// One run, on restored input.
  Report run(const RunOptions& options);
  /// The same, waiting for `first` before the other side.
  Report run_waiting_first_for(Side first, const RunOptions& options);

  /// --reps, or enough for a median. The warm-ups of --warmup were made as it was loaded.
  [[nodiscard]] Repeats repeats(unsigned warmup = 0) const {
    return {warmup, request_.repeats(0, 5).reps, request_.options.run.stop};
  }
  [[nodiscard]] std::uint64_t tasks() const { return trial_.tasks.total; }
  [[nodiscard]] bool has_parts() const { return trial_.parts != 0; }
  [[nodiscard]] const std::string& name() const { return trial_.workload; }
  /// The first of the GPUs.
  [[nodiscard]] const GpuInfo& gpu() const { return gpu_; }

  /// The data and the devices, for a person and as the first fields of a study's JSON.
  [[nodiscard]] std::string description() const;
  [[nodiscard]] cli::Json json(const char* study) const;

 private:
  void load();
  [[nodiscard]] bool size_is_free() const;
  [[nodiscard]] double seeded_bytes() const;
  void load_enough();
  Report checked(Report report);

  StudyRequest request_;
  std::unique_ptr<Runtime> runtime_;
  GpuInfo gpu_;
  std::unique_ptr<cli::Prepared> prepared_;
  Report trial_;  ///< Of a run with both sides.
};

}  // namespace yoke::study
