// Runs the real cost model, dispatcher and partitioner on a made-up machine, by a made-up clock.
#pragma once

#include <functional>
#include <random>
#include <vector>

#include "schedule/tiling.hpp"

namespace yoke::test {

/// Rates are in bytes a second, of the job's data.
struct Machine {
  unsigned cores = 16;
  double core_rate = 3e9;
  std::vector<double> gpu_rates{50e9};
  /// What the two sides can read together.
  double memory_rate = 130e9;
  /// Of a worker's copy for the GPU; 0 where the data is pinned.
  double staging_rate = 0;
  /// What a staged lease costs the GPU. In a long job it goes to a kernel that is running already.
  double staged_launch = 0;
  double latency = 30e-6;
  /// Of CUDA. Above 0, the GPUs are cold until something starts them.
  double start_seconds = 0;
  /// How many times slower the cores are, when this share of a run's tasks is done.
  std::function<double(double done)> load = [](double) { return 1; };
};

struct SimulatedRun {
  double seconds = 0;
  Choice choice = Choice::cpu;
  TaskCounts tasks{};
  std::vector<std::uint64_t> by_gpu{};  ///< Of a chain.
};

class Simulator {
 public:
  explicit Simulator(Machine given) : machine(std::move(given)) {}

  /// One run under Policy::automatic, whose caller comes for the result `idle` after it is ready.
  SimulatedRun run(const Plan& plan, double idle = 0);
  /// A chain's queue under Policy::automatic. The rates are then of its loops' traffic, and the
  /// counts are of bytes of that. The link takes no time.
  SimulatedRun run_chain(const detail::LoopsToTile& all, detail::GpuRoom room);
  /// The time of the best choice, with a perfect split and no cost for a claim.
  [[nodiscard]] double oracle(const Plan& plan) const;
  [[nodiscard]] bool gpus_started() const { return machine.start_seconds == 0; }

  Machine machine;

 private:
  detail::CostModel model_;
  std::mt19937 noise_{1};  // NOLINT(*-random-generator-seed): a test must repeat
};

}  // namespace yoke::test
