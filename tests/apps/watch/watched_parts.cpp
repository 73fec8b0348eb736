// Dumps in and around runs that are made of others, or that fail, on the emulated GPU. The comment
// after each mark is the verdict that it should get.
#include <gem5/m5ops.h>

#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "yoke/algorithm.hpp"
#include "yoke/pipeline.hpp"
#include "yoke/rounds.hpp"

namespace {

yoke::WorkloadRef each_of(std::uint64_t items, const std::function<void()>& body) {
  return yoke::loop({0, items}, yoke::uses(), [&body](std::uint64_t /*item*/) { body(); },
                    {.task_size = 1, .repeatable = true, .name = "each"});
}

const std::function<void()> nothing = [] {};

void chain(yoke::Runtime& runtime, const yoke::RunOptions& options) {
  yoke::Chain chain(runtime, options);
  chain.run(each_of(64, nothing));
  m5_dump_stats(0, 0);  // unknown
  chain.finish();
  m5_dump_stats(0, 0);  // clean
}

void rounds(yoke::Runtime& runtime, const yoke::RunOptions& options) {
  const std::vector<int> first(64);
  runtime.run(yoke::rounds(first, yoke::uses(),
                           [](int depth, yoke::Queue<int> next) {
                             if (depth < 3) next.push(depth + 1);
                           },
                           {.task_size = 4}),
              options);
  m5_dump_stats(0, 0);  // clean
}

void pipeline(yoke::Runtime& runtime, const yoke::RunOptions& options) {
  std::atomic<bool> may_run{false};
  const auto stage = [&](const yoke::Batch& batch) {
    may_run.wait(false);
    batch.run(each_of(64, nothing));
    m5_dump_stats(0, 0);  // clean
  };
  yoke::Run run = runtime.launch(
      yoke::pipeline(8, 1, {{stage, yoke::Side::cpu}, {stage, yoke::Side::gpu}}), options);
  m5_dump_stats(0, 0);  // in flight
  may_run = true;
  may_run.notify_all();
  run.wait_cpu();
  run.wait_gpu();
  m5_dump_stats(0, 0);  // clean
  run.finish();
}

void nested(yoke::Runtime& runtime, const yoke::RunOptions& options) {
  const std::function<void()> body = [&] {
    std::atomic<bool> may_run{false};
    const std::function<void()> held = [&] { may_run.wait(false); };
    yoke::Run inner = runtime.launch(each_of(1, held), {.policy = yoke::Policy::cpu});
    m5_dump_stats(0, 0);  // in flight
    may_run = true;
    may_run.notify_all();
    inner.finish();
    m5_dump_stats(0, 0);  // clean
  };
  runtime.run(each_of(16, body), options);
  m5_dump_stats(0, 0);  // clean
}

void failed(yoke::Runtime& runtime, const yoke::RunOptions& options) {
  const std::function<void()> fail = [] { throw std::runtime_error("a body fails"); };
  const auto stage = [&](const yoke::Batch& batch) { batch.run(each_of(64, fail)); };
  for (const yoke::WorkloadRef& job : {each_of(64, fail), yoke::pipeline(8, 1, {{stage}})}) {
    try {
      runtime.run(job, options);
      std::abort();
    } catch (const std::exception&) {
      m5_dump_stats(0, 0);  // clean
    }
  }
}

void failed_gpu() {
  const yoke::EmulatedGpu gpu{.on_step = [](std::string_view step) {
    if (step == "launch") throw yoke::GpuError("the GPU fails");
  }};
  yoke::Runtime runtime({.devices = yoke::Devices::emulated({gpu})});
  runtime.run(each_of(64, nothing), {.policy = yoke::Policy::dynamic});
  m5_dump_stats(0, 0);  // clean
}

}  // namespace

int main() {
  yoke::Runtime runtime({.threads = 3, .devices = yoke::Devices::emulated()});
  using yoke::Policy;
  for (const Policy policy : {Policy::automatic, Policy::cpu, Policy::gpu, Policy::dynamic}) {
    for (const auto scene : {chain, rounds, pipeline, nested, failed}) {
      scene(runtime, {.policy = policy});
    }
  }
  failed_gpu();
}
