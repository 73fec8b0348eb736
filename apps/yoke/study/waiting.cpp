#include "study/waiting.hpp"

#include <algorithm>
#include <ctime>
#include <future>
#include <thread>

#include "charts/turns.hpp"
#include "yoke/observer.hpp"

namespace yoke::study {
namespace {

using Seconds = std::chrono::duration<double>;

/// A sleeping thread plays each kernel. With one kernel in a stream, an event is the stream.
class EmulatedStreams final : public DelayStreams {
 public:
  explicit EmulatedStreams(WaitMode mode) : mode_(mode) {}

  void launch(std::chrono::nanoseconds length) override { own_ = sleep_in_thread(length); }
  void launch_neighbour(std::chrono::nanoseconds length) override {
    neighbour_ = sleep_in_thread(length);
  }

  void wait(WaitScope scope) override {
    await(own_);
    if (scope == WaitScope::device && neighbour_.valid()) await(neighbour_);
  }

  std::chrono::nanoseconds drain() override {
    if (neighbour_.valid()) neighbour_.get();
    return own_.get();
  }

 private:
  using Sleeper = std::future<std::chrono::nanoseconds>;

  static Sleeper sleep_in_thread(std::chrono::nanoseconds length) {
    return std::async(std::launch::async, [length] {
      const Clock::time_point start = Clock::now();
      std::this_thread::sleep_for(length);
      return std::chrono::nanoseconds(Clock::now() - start);
    });
  }

  void await(const Sleeper& kernel) const {
    if (mode_ == WaitMode::blocking) kernel.wait();
    while (kernel.wait_for(Seconds::zero()) != std::future_status::ready) {
    }
  }

  WaitMode mode_;
  Sleeper own_;
  Sleeper neighbour_;
};

double thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

charts::MedianTime median_latency(DelayStreams& streams, WaitScope scope, unsigned waits,
                                  bool with_neighbour, const std::stop_token& stop) {
  const auto latency = [&](bool) {
    if (with_neighbour) streams.launch_neighbour(2 * waited_kernel_time);
    const Clock::time_point start = Clock::now();
    streams.launch(waited_kernel_time);
    streams.wait(scope);
    const Clock::duration waited = Clock::now() - start;
    return Seconds(waited - streams.drain()).count();
  };
  return charts::MedianTime::of(charts::repeat({0, waits, stop}, latency).seconds);
}

WaitCost cost_of(DelayStreams& streams, WaitScope scope, WaitMode mode, unsigned waits,
                 const std::stop_token& stop) {
  // The first launch loads the kernel.
  median_latency(streams, scope, 1, false, stop);
  // CPU time is taken over the whole batch, because some systems count it in steps of 10 ms.
  const Clock::time_point start = Clock::now();
  const double cpu_before = thread_cpu_seconds();
  const charts::MedianTime latency = median_latency(streams, scope, waits, false, stop);
  const double cpu = thread_cpu_seconds() - cpu_before;
  const double wall = Seconds(Clock::now() - start).count();
  return {.scope = scope,
          .mode = mode,
          .latency = latency,
          .latency_with_neighbour = median_latency(streams, scope, std::min(waits, 5U), true, stop),
          .cpu_seconds = cpu / waits,
          .cpu_load = cpu / wall};
}

}  // namespace

std::vector<WaitCost> measure_waiting(const GpuInfo& gpu, unsigned waits,
                                      const std::stop_token& stop) {
  std::vector<WaitCost> costs;
  for (const WaitMode mode : {WaitMode::spinning, WaitMode::blocking}) {
    const std::unique_ptr<DelayStreams> streams =
        gpu.id < 0 ? std::make_unique<EmulatedStreams>(mode) : cuda_delay_streams(gpu.id, mode);
    for (const WaitScope scope : {WaitScope::device, WaitScope::stream, WaitScope::event}) {
      costs.push_back(cost_of(*streams, scope, mode, waits, stop));
    }
  }
  return costs;
}

}  // namespace yoke::study
