// Decides how many tasks a claimant gets. Pure logic: times and counts are passed in.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/plan_bytes.hpp"
#include "base/range_set.hpp"
#include "yoke/decision.hpp"
#include "yoke/workload.hpp"

namespace yoke::detail {

/// What a side has done in this run, and how long it took over that.
struct Pace {
  std::uint64_t done = 0;
  double seconds = 0;
};

/// The run as a claimant sees it. For a CPU worker, `gpu` and `backlog` are of all GPUs together.
struct Snapshot {
  std::uint64_t unclaimed = 0;
  Pace cpu{};
  Pace gpu{};
  std::uint64_t backlog = 0;  ///< Leased to the GPU and not yet done.
  double other_gpus_rate = 0;
  double gpu_speed = 1;
  /// How long ago the GPUs were sent for; nothing if they have not been.
  std::optional<double> since_call{};
  // A worker's seconds for one task, in this run. 0 is unknown.
  double cpu_task = 0;
  double staging_task = 0;
  std::uint64_t since_lease = 0;  ///< The tasks that others have claimed since this GPU's last.
};

/// Who takes part in a run, and by what rule.
struct Participants {
  /// As it applies: Policy::cpu where auto has left the GPU out, for example.
  Policy policy = Policy::cpu;
  double alpha = 1;
  unsigned workers = 0;
  unsigned gpus = 0;
  /// Under Policy::automatic, from earlier runs. 0 is unknown.
  Costs known{};
  std::vector<double> gpu_speeds{};
  /// The GPUs take part only if the CPU turns out to need them.
  bool on_call = false;
  /// The GPUs claim from the front and the CPU from the back.
  bool from_both_ends = false;
  Grain grain{};  ///< Any but the finest needs `from_both_ends`.
  /// For each GPU, the tasks whose rows it keeps: consecutive stretches from task 0. Or none at
  /// all.
  std::vector<Range> resident{};

  /// Over the mean of the GPUs.
  [[nodiscard]] double speed_of(unsigned gpu) const {
    return gpu_speeds.size() == gpus ? gpu_speeds[gpu] : 1;
  }
  [[nodiscard]] bool is_resident(unsigned gpu, Range tasks) const {
    return gpu < resident.size() && contains(resident[gpu], tasks);
  }
  [[nodiscard]] std::uint64_t resident_tasks() const {
    return resident.empty() ? 0 : resident.back().end;
  }
};

/// All of them, less the CPU's share of a static split.
std::uint64_t tasks_open_to_gpus(const Plan& plan, const Participants& participants);

class Partitioner {
 public:
  Partitioner(const Plan& plan, const Participants& participants);

  // 0 means "not now": the other side would be done with those tasks sooner. Ask again.
  // The CPU is refused only while a GPU has work, so the two never both stand still.

  [[nodiscard]] std::uint64_t cpu_claim(const Snapshot& now) const;
  [[nodiscard]] std::uint64_t gpu_lease(const Snapshot& now, std::uint64_t largest) const;
  /// Of the `unclaimed` tasks whose rows the GPU keeps.
  [[nodiscard]] std::uint64_t resident_lease(std::uint64_t unclaimed, std::uint64_t largest) const;

 private:
  /// Tasks a second, for `count` workers or GPUs that earlier took `known` seconds over one.
  [[nodiscard]] double rate(Pace pace, double known, unsigned count) const;
  [[nodiscard]] double measured_claim(const Snapshot& now) const;
  [[nodiscard]] std::uint64_t measured_lease(const Snapshot& now, std::uint64_t largest) const;

  Participants participants_;
  std::uint64_t tasks_;  ///< Those that no GPU keeps.
  bool costly_claims_;
  std::uint64_t largest_claim_;
};

}  // namespace yoke::detail
