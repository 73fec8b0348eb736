// Uses every public header that g++ can compile. lines/gpu.cu and lambda.cu use the rest.
#include <atomic>
#include <iostream>
#include <numeric>
#include <sstream>
#include <yoke/algorithm.hpp>
#include <yoke/buffer.hpp>
#include <yoke/claim.hpp>
#include <yoke/compact.hpp>
#include <yoke/config.hpp>
#include <yoke/dtype.hpp>
#include <yoke/error.hpp>
#include <yoke/gpu.hpp>
#include <yoke/histogram.hpp>
#include <yoke/hooks.hpp>
#include <yoke/jit.hpp>
#include <yoke/m5ops.hpp>
#include <yoke/matmul.hpp>
#include <yoke/observer.hpp>
#include <yoke/options.hpp>
#include <yoke/pad.hpp>
#include <yoke/plugin.hpp>
#include <yoke/range.hpp>
#include <yoke/reduce.hpp>
#include <yoke/report.hpp>
#include <yoke/runtime.hpp>
#include <yoke/scalar.hpp>
#include <yoke/stats.hpp>
#include <yoke/trace.hpp>
#include <yoke/view.hpp>
#include <yoke/vote.hpp>
#include <yoke/workload.hpp>
#include <yoke/yoke.hpp>

namespace {

int failures = 0;

void check(bool holds, const char* what) {
  if (holds) return;
  std::cout << "broken: " << what << '\n';
  ++failures;
}

/// Every member of a Plan by position, and both kinds of memory that it can name.
struct Doubler {
  std::span<const int> from;
  std::span<int> to;

  [[nodiscard]] yoke::Plan plan() const {
    return {"doubler",
            "int",
            yoke::task_count(from.size(), 4),
            4 * sizeof(int),
            0,
            yoke::bytes_of(from),
            {yoke::bytes_of(to)},
            false,
            true,
            false,
            false,
            2,
            2};
  }
  void cpu(const yoke::Claim& claim) const {
    std::uint64_t at = yoke::items_of(claim.tasks(), 4, from.size()).begin;
    for (const int value : claim.input<int>()) to[at++] = 2 * value;
  }
  static yoke::LeaseBody gpu(yoke::GpuContext& gpu) {
    const yoke::DeviceSpan<int> scratch = gpu.allocate<int>(gpu.max_lease() * yoke::lease_slots);
    return [scratch](const yoke::Lease& lease) {
      check(lease.slot < scratch.size() && lease.input.size != 0, "Lease");
    };
  }
};

/// It takes every activity of a GPU's lane for a lease.
struct LeaseCounter : yoke::Observer {
  void on_activity(const yoke::Activity& activity) override {
    if (activity.lane.side == yoke::Side::gpu) tasks += activity.tasks.size();
  }
  std::atomic<std::uint64_t> tasks{0};
};

void own_workload(yoke::Runtime& runtime) {
  std::vector<int> from(100, 21);
  std::vector<int> to(100);
  Doubler job{from, to};
  std::ostringstream text;
  yoke::Stats stats({.sinks = {yoke::text_sink(text)}, .points = yoke::HookPoints{}});
  stats.scalar({"mine", "A stat of the program's own"}).add(1);
  yoke::Trace trace;
  LeaseCounter leases;
  const yoke::RunOptions options{yoke::Policy::static_split, 0.2, yoke::Launch::per_lease, 0, 0,
                                 {&stats, &trace, &leases}};
  check(static_cast<bool>(runtime.supports(job, options)), "supports");
  yoke::Run run = runtime.launch(job, options);
  run.wait_cpu();
  run.wait_gpu();
  const yoke::Report report = run.finish();
  check(to == std::vector<int>(100, 42), "a workload's result");
  check(report.tasks.cpu == 5 && report.gpus.at(0).tasks == 20 && leases.tasks == 20, "the split");
  check(name(report.policy) == "static" && name(report.memory) == "pageable", "names");
  check(text.str().find("simSeconds") != std::string::npos, "stats");
  check(trace.runs().at(0).gpu_lanes.at(0).size() == 10, "the trace");
}

void built_in_workloads(yoke::Runtime& runtime) {
  yoke::Buffer<std::int32_t> values(runtime, 6);
  std::iota(values.begin(), values.end(), 0);
  const yoke::View view(values.data(), 6, yoke::DType::i32, false);
  check(yoke::histogram(runtime, view, {.bins = 2}).counts == std::vector<std::uint64_t>{3, 3},
        "histogram");
  check(yoke::reduce(runtime, values, {yoke::ReduceOp::max}).value.to<int>() == 5, "reduce");
  check(yoke::vote(runtime, values).groups == yoke::reference::vote(values), "vote");

  std::vector<std::int32_t> product(4);
  yoke::matmul(runtime, values, values, product, {2, 2, 3});
  check(product == std::vector{10, 13, 28, 40}, "matmul");

  yoke::pad(runtime, values, {.rows = 2, .cols = 2, .pad = 1, .fill = yoke::Scalar(9)});
  check(values[2] == 9 && values[3] == 2, "pad");
  check(yoke::compact(runtime, values, {.drop = 9}).kept == 4, "compact");

  yoke::DeviceBuffer<std::int32_t> on_gpu(runtime, 4);
  on_gpu.upload(product);
  check(yoke::reduce(runtime, on_gpu).value.text() == "91", "device memory");
}

void loops(yoke::Runtime& runtime) {
  std::vector<std::uint64_t> squares(10);
  std::uint64_t* const data = squares.data();
  const yoke::LoopOptions options{{yoke::bytes_of(squares)}, 2, true};
  yoke::for_each(runtime, {0, 10}, [=] YOKE_HD(std::uint64_t i) { data[i] = i * i; }, options);
  const auto [sum, report] = yoke::transform_reduce(
      runtime, {0, 10}, 0ULL, std::plus{}, [=] YOKE_HD(std::uint64_t i) { return data[i]; }, {},
      {.policy = yoke::Policy::cpu});
  check(sum == 285 && report.tasks.gpu == 0, "loops");
  try {
    yoke::for_each(runtime, {2, 1}, [](std::uint64_t) {});
    check(false, "errors");
  } catch (const yoke::InvalidArgument& error) {
    check(std::string(error.what()).find("backwards") != std::string::npos, "errors");
  }
}

}  // namespace

int main() {
  static_assert(yoke::Workload<Doubler> && std::derived_from<yoke::M5ops, yoke::Hooks> &&
                std::derived_from<yoke::CompileError, yoke::Error>);
  yoke::Runtime runtime({2, yoke::CpuBackend::threads, yoke::Devices::emulated({{2, {}, {}}})});
  check(runtime.gpus().at(0).name == "emulated" && !yoke::version.empty(), "the runtime");
  own_workload(runtime);
  built_in_workloads(runtime);
  loops(runtime);

  yoke::plugin::Arguments arguments;
  arguments.set("--bins", {"7"});
  check(arguments.whole("--bins", {1, 8}) == 7, "plugins");
  return failures == 0 ? 0 : 1;
}
