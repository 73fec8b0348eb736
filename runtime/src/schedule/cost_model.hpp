// How Policy::automatic chooses who runs a job. Pure logic: every time is passed in.
//
// For each kind of job it keeps the Costs, and the time that each Choice took. A choice that has
// not run is forecast from the costs, with the benefit of the doubt. The quickest forecast wins,
// except that each loser runs again once that would cost a small share of the time since it did.
//
// A job is a plain run, one of a job's rounds, a whole batch of a pipeline, or a chain's queue.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "schedule/trials.hpp"
#include "yoke/decision.hpp"
#include "yoke/report.hpp"
#include "yoke/workload.hpp"

namespace yoke::detail {

/// Something that is paid for once, such as starting CUDA. It is made as soon as going without it
/// has lost as much time as it costs, so at worst the total is twice the best.
class Investment {
 public:
  /// Going without it loses `loss` once more, which may be negative.
  bool pays(double loss, double price) {
    lost_ = std::max(0.0, lost_ + loss);
    return lost_ > price;
  }

 private:
  double lost_ = 0;
};

/// The side on which a series of jobs keeps its data. They stay there until moving pays.
struct Home {
  Side side = Side::cpu;
  double bytes = 0;
  Estimate move_seconds;  ///< Either way.
  Investment move;
  /// The least time that a worker has taken over a task of any of them.
  double quickest_task = 0;
  bool kernels_loaded = false;
};

/// A job, and the state of the machine that it meets.
struct Prospect {
  const Plan* plan = nullptr;
  Memory memory = Memory::pinned;
  double workers = 1;
  double gpus = 1;
  bool cold = false;  ///< No GPU has started.
  bool staged = false;
  bool cacheable = false;
  /// How many times a GPU uses each byte that crosses the link.
  double reuse = 1;
  /// Bytes that a GPU needs pinned for this run alone.
  double pinned_for_run = 0;
  // Bytes of Arrays that a GPU needs pinned, and needs copied to keep them resident. Each Array's
  // are divided by the runs that are expected to profit.
  double to_pin = 0;
  double to_cache = 0;
  double to_host = 0;  ///< Bytes that only a GPU has. They come back unless the job runs cached.
  /// The side that suits the runs before and after it.
  std::optional<Side> favoured{};
  /// If it has one, the choice is a single side. The model keeps it up to date.
  Home* home = nullptr;
};

/// How many runs an Array is expected to serve unchanged, once `runs` have used it that way.
inline double expected_runs(double runs) { return 1 + 8 * runs; }

struct Advice {
  Prospect job;
  Decision decision{};
  /// The costs that are sure enough to size claims by. The others are 0.
  Costs known{};
  std::vector<double> gpu_speeds{};
  std::uint64_t earlier_runs = 0;  ///< Of this kind of job.
  bool retrial = false;
  /// The run starts on the CPU alone, and asks calls_gpus as it goes.
  bool on_call = false;
  /// Earlier runs have lost more for want of the GPUs than it costs to start them.
  bool start_gpus = false;

  /// After `elapsed` the CPU has `claimed` tasks, and a worker takes `cpu_task` over one.
  [[nodiscard]] bool calls_gpus(double elapsed, double claimed, double cpu_task) const;
};

/// What a run was found to cost. 0 is not measured.
struct Sample {
  double seconds = 0;
  Costs costs{};
  bool used_gpus = false;
  double link_bytes = 0;
  /// Where several GPUs were all measured, each one's speed over their mean.
  std::vector<double> gpu_speeds{};
};

class CostModel {
 public:
  Advice advise(const Prospect& job);
  /// Each run of a pipeline's batch chooses for itself, and cannot see what that costs the next
  /// one, which must fetch its output. So whole batches are timed too, as jobs with no known costs.
  /// Choice::both leaves the runs free, and the others favour one side.
  Advice advise_batch(const Plan& batch);
  void learn(const Advice& advice, const Sample& sample);

 private:
  /// Times are for one task, except `latency` and Trials::waited.
  struct Record {
    Estimate cpu_task, gpu_task, staging_task, latency;
    std::array<Trials, all_choices.size()> trials;
    /// For each choice, the best forecast when it last ran.
    std::array<double, all_choices.size()> rivals{};
    std::vector<double> gpu_speeds;
    std::uint64_t runs = 0;
    bool kernels_loaded = false;
  };

  Record& record_of(const Prospect& job);
  /// Fills in the forecasts. `once` is what a GPU costs in this run and in no later one.
  static void choose_quickest(const Record& record, double once, Advice& advice);
  /// Changes the choice to the job's home, or to the other side once moving pays.
  static void choose_home(double once, Advice& advice);
  /// Changes the choice to the favoured side, unless that is far behind.
  static bool choose_favoured(Advice& advice);
  /// Changes the choice to a loser that is due another try, if there is one.
  static void choose_retrial(const Record& record, Advice& advice);

  std::mutex mutex_;
  std::map<std::array<std::uint64_t, 5>, Record> records_;
  Investment start_;  ///< Of the GPUs.
};

}  // namespace yoke::detail
