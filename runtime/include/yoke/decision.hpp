// Who was given a run's work, and why.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace yoke {

enum class Choice : std::uint8_t {
  cpu,
  both,
  gpu,
  cached,  ///< On the GPU, which keeps the job's Arrays. The CPU helps with rows that do not fit.
};

inline constexpr std::array all_choices{Choice::cpu, Choice::both, Choice::gpu, Choice::cached};

std::string_view name(Choice choice);

/// In seconds. Until one has been measured it is a guess, from the plan's bytes and flops.
struct Costs {
  double cpu_task = 0;      ///< One task on one CPU worker.
  double gpu_task = 0;      ///< One task on one GPU, with its copies.
  double staging_task = 0;  ///< A worker's copy of one task's input; 0 if it needs none.
  double latency = 0;       ///< To bring the GPUs in, with CUDA's start if that is still to come.
};

/// How long a run is expected to take under one choice.
struct Forecast {
  double seconds = 0;     ///< 0 if the choice was not open.
  bool measured = false;  ///< Otherwise it is worked out from the costs.
};

/// The costs and forecasts are all 0 unless Policy::automatic had a choice to make.
struct Decision {
  Choice choice = Choice::cpu;
  std::string_view reason{};  ///< For people. It outlives the report.
  Costs costs{};
  std::array<Forecast, all_choices.size()> forecasts{};  ///< In the order of all_choices.

  [[nodiscard]] const Forecast& forecast(Choice of) const {
    return forecasts.at(static_cast<std::size_t>(of));
  }
};

}  // namespace yoke
