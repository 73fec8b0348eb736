// Dumps around a job on the emulated GPU. The comment after each mark is the verdict that it should
// get.
#include <gem5/m5ops.h>

#include <atomic>
#include <vector>

#include "yoke/histogram.hpp"
#include "yoke/yoke.hpp"

namespace {

struct CpuEnd final : yoke::Observer {
  void on_cpu_end() override {
    seen = true;
    seen.notify_all();
  }
  std::atomic<bool> seen{false};
};

}  // namespace

int main() {
  std::atomic<bool> gpu_may_run{false};
  const yoke::EmulatedGpu gpu{.on_step = [&](std::string_view step) {
    if (step == "launch") gpu_may_run.wait(false);
  }};
  yoke::Runtime runtime({.devices = yoke::Devices::emulated({gpu})});
  const std::vector<std::uint8_t> samples(1 << 22);
  const yoke::View view{samples.data(), samples.size(), yoke::DType::u8};
  yoke::Histogram first(view, {.range = {{0, 256}}});
  yoke::Histogram second(view, {.range = {{0, 256}}});
  CpuEnd cpu_end;
  yoke::RunOptions options{.alpha = 0.5};

  m5_reset_stats(0, 0);  // clean
  yoke::Run run = runtime.launch(first, options);
  m5_dump_stats(0, 0);  // in flight
  run.wait_cpu();
  m5_dump_stats(0, 0);  // in flight
  gpu_may_run = true;
  gpu_may_run.notify_all();
  run.wait_gpu();
  m5_dump_stats(0, 0);  // clean
  run.finish();

  options.observers.push_back(&cpu_end);
  run = runtime.launch(second, options);
  run.wait_gpu();
  cpu_end.seen.wait(false);
  m5_dump_stats(0, 0);  // unordered
  run.finish();
  m5_dump_stats(0, 0);  // clean
}
