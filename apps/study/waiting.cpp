#include "study/waiting.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <future>
#include <thread>

#include "charts/table.hpp"
#include "yoke/error.hpp"
#include "yoke/observer.hpp"

namespace yoke::study {
namespace {

using Seconds = std::chrono::duration<double>;

/// A sleeping thread plays each kernel. With one kernel in a stream, an event is the stream.
class EmulatedWaitRig final : public WaitRig {
 public:
  explicit EmulatedWaitRig(WaitMode mode) : mode_(mode) {}

  void launch(std::chrono::nanoseconds length) override { own_ = play(length); }
  void launch_neighbour(std::chrono::nanoseconds length) override { neighbour_ = play(length); }

  void wait(WaitScope scope) override {
    await(own_);
    if (scope == WaitScope::device && neighbour_.valid()) await(neighbour_);
  }

  std::chrono::nanoseconds drain() override {
    if (neighbour_.valid()) neighbour_.get();
    return own_.get();
  }

 private:
  using Played = std::future<std::chrono::nanoseconds>;

  static Played play(std::chrono::nanoseconds length) {
    return std::async(std::launch::async, [length] {
      const Clock::time_point start = Clock::now();
      std::this_thread::sleep_for(length);
      return std::chrono::nanoseconds(Clock::now() - start);
    });
  }

  void await(const Played& kernel) const {
    if (mode_ == WaitMode::blocking) kernel.wait();
    while (kernel.wait_for(Seconds::zero()) != std::future_status::ready) {
    }
  }

  WaitMode mode_;
  Played own_;
  Played neighbour_;
};

double thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

double median_latency(WaitRig& rig, WaitScope scope, unsigned waits, bool with_neighbour,
                      const std::stop_token& stop) {
  std::vector<double> latencies;
  for (unsigned i = 0; i < waits; ++i) {
    if (stop.stop_requested()) throw Cancelled("the study was cancelled");
    if (with_neighbour) rig.launch_neighbour(2 * waited_kernel_time);
    const Clock::time_point start = Clock::now();
    rig.launch(waited_kernel_time);
    rig.wait(scope);
    const Clock::duration waited = Clock::now() - start;
    latencies.push_back(Seconds(waited - rig.drain()).count());
  }
  return median(latencies);
}

WaitCost cost_of(WaitRig& rig, WaitScope scope, WaitMode mode, unsigned waits,
                 const std::stop_token& stop) {
  // The first launch loads the kernel.
  median_latency(rig, scope, 1, false, stop);
  // CPU time is taken over the whole batch, because some systems count it in steps of 10 ms.
  const Clock::time_point start = Clock::now();
  const double cpu_before = thread_cpu_seconds();
  const double latency = median_latency(rig, scope, waits, false, stop);
  const double cpu = thread_cpu_seconds() - cpu_before;
  const double wall = Seconds(Clock::now() - start).count();
  return {.scope = scope,
          .mode = mode,
          .latency = latency,
          .latency_with_neighbour = median_latency(rig, scope, std::min(waits, 5U), true, stop),
          .cpu_seconds = cpu / waits,
          .cpu_load = cpu / wall};
}

}  // namespace

std::string_view wait_name(WaitScope scope) {
  return std::array{"device", "stream", "event"}.at(static_cast<std::size_t>(scope));
}

std::string_view wait_name(WaitMode mode) {
  return mode == WaitMode::spinning ? "spinning" : "blocking";
}

std::vector<WaitCost> measure_waiting(const GpuInfo& gpu, unsigned waits,
                                      const std::stop_token& stop) {
  std::vector<WaitCost> costs;
  for (const WaitMode mode : {WaitMode::spinning, WaitMode::blocking}) {
    const std::unique_ptr<WaitRig> rig =
        gpu.id < 0 ? std::make_unique<EmulatedWaitRig>(mode) : cuda_wait_rig(gpu.id, mode);
    for (const WaitScope scope : {WaitScope::device, WaitScope::stream, WaitScope::event}) {
      costs.push_back(cost_of(*rig, scope, mode, waits, stop));
    }
  }
  return costs;
}

}  // namespace yoke::study
