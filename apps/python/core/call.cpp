#include "python/core/call.hpp"

#include <cxxabi.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <future>

#include "sdk/options/common_options.hpp"

namespace yoke::python {
namespace {

using namespace nb::literals;

// Below this a job is over before a person can press a key, and a thread's start would show.
constexpr double steps_to_take_long = 1 << 26;
// A step is that of an unknown body. yoke's own loops get through more in that time.
constexpr double bytes_in_step = 4, gpu_bytes_in_step = 256;
constexpr std::uintptr_t legacy_stream = 1;
constexpr std::chrono::milliseconds signal_period(20);
constexpr double longest_timeout = 1e9;

thread_local std::vector<std::weak_ptr<Backlog>> backlogs;
thread_local std::shared_ptr<const std::optional<Report>> latest_report;

class Unlocked {
 public:
  Unlocked() = default;
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() {
    innermost = outer_;
    relock();
  }

  /// Whether a handler has raised. Its exception is then Python's current one.
  bool is_interrupted() {
    if (interrupted_ || Clock::now() < next_look_) return interrupted_;
    relock();
    interrupted_ = PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0;
    state_ = PyEval_SaveThread();
    next_look_ = Clock::now() + signal_period;
    return interrupted_;
  }

  static inline thread_local Unlocked* innermost = nullptr;

 private:
  using Clock = std::chrono::steady_clock;

  /// While it exits, Python before 3.14 ends a daemon thread here by unwinding, which C++ frames
  /// do not survive.
  void relock() {
    try {
      PyEval_RestoreThread(state_);
    } catch (const abi::__forced_unwind&) {
      for (;;) pause();
    }
  }

  PyThreadState* state_ = PyEval_SaveThread();
  Unlocked* outer_ = std::exchange(innermost, this);
  Clock::time_point next_look_ = Clock::now() + signal_period;
  bool interrupted_ = false;
};

bool ends_soon(const std::future<void>& done) {
  const Unlocked unlocked;
  return done.wait_for(signal_period) == std::future_status::ready;
}

nb::dict fields_of(const Report& report) {
  nb::dict fields;
  fields["workload"] = report.workload;
  fields["device"] = report.device;
  fields["policy"] = name(report.policy);
  fields["memory"] = name(report.memory);
  fields["seconds"] = report.seconds;
  fields["bytes"] = report.bytes;
  fields["cpu_tasks"] = report.tasks.cpu;
  fields["gpu_tasks"] = report.tasks.gpu;
  fields["cpu_workers"] = report.cpu_workers;
  fields["cpu_end_seconds"] = report.cpu_end_seconds;
  fields["gpu_end_seconds"] = report.gpu_end_seconds;
  fields["to_gpu"] = report.link.to_gpu;
  fields["from_gpu"] = report.link.from_gpu;
  fields["choice"] = name(report.decision.choice);
  fields["reason"] = report.decision.reason;
  return fields;
}

std::shared_ptr<Runtime> make_runtime(unsigned threads, std::optional<std::vector<int>> devices,
                                      unsigned emulated_gpus, const std::string& backend,
                                      std::optional<std::uint64_t> gpu_memory) {
  if (emulated_gpus != 0 && !devices) devices.emplace();
  return std::make_shared<Runtime>(
      RuntimeOptions{.threads = threads,
                     .cpu_backend = chosen("backend", cli::all_backends, backend),
                     .devices = {std::move(devices), std::vector<EmulatedGpu>(emulated_gpus)},
                     .gpu_memory = gpu_memory});
}

}  // namespace

void without_gil(bool may_take_long, const std::function<void(std::stop_token)>& work) {
  if (!may_take_long) {
    try {
      Unlocked unlocked;  // NOLINT(misc-const-correctness): heed_signals changes it.
      return work({});
    } catch (...) {
      if (PyErr_Occurred() != nullptr) throw nb::python_error();
      throw;
    }
  }
  // On the stack, GCC 12 takes it for uninitialized.
  const auto stop = std::make_unique<std::stop_source>();
  std::future<void> done = std::async(std::launch::async, std::cref(work), stop->get_token());
  while (!ends_soon(done)) {
    if (PyErr_CheckSignals() == 0) continue;
    static_cast<void>(stop->request_stop());
    for (const std::weak_ptr<Backlog>& each : backlogs) {
      if (const auto backlog = each.lock(); backlog && backlog->loops != 0)
        static_cast<void>(backlog->stop.request_stop());
    }
    while (!ends_soon(done)) continue;
    throw nb::python_error();
  }
  done.get();
}

bool may_take_long(double steps) {
  for (const std::weak_ptr<Backlog>& each : backlogs) {
    if (const auto backlog = each.lock()) steps += backlog->steps;
  }
  return steps >= steps_to_take_long;
}

void heed_signals() {
  if (Unlocked::innermost != nullptr && Unlocked::innermost->is_interrupted())
    throw Cancelled("the run was interrupted");
}

std::shared_ptr<Backlog> Backlog::of_this_thread() {
  std::erase_if(backlogs, [](const std::weak_ptr<Backlog>& each) { return each.expired(); });
  auto backlog = std::make_shared<Backlog>();
  backlogs.push_back(backlog);
  return backlog;
}

Call::Call(std::shared_ptr<Runtime> on) : runtime(std::move(on)) { make_latest(); }

Call::Call(std::shared_ptr<Runtime> on, std::string_view policy, std::optional<double> alpha,
           std::string_view launch, std::optional<double> timeout, const nb::tuple& watchers)
    : Call(std::move(on)) {
  options.policy = chosen("policy", cli::all_policies, policy);
  options.alpha = alpha;
  options.launch = chosen("launch", cli::all_launches, launch);
  observers = watchers;
  for (const nb::handle observer : observers) options.observers.push_back(observer_in(observer));
  if (!timeout) return;
  if (!(*timeout > 0)) throw InvalidArgument("timeout must be above 0 seconds");
  options.timeout = std::chrono::duration_cast<std::chrono::nanoseconds>(
      std::chrono::duration<double>(std::min(*timeout, longest_timeout)));
}

void Call::make_latest() const { latest_report = report_; }

void Call::run(double steps, std::optional<Stream> stream, const Work& work) const {
  RunOptions own = options;
  own.cuda_stream = stream;
  without_gil(may_take_long(steps), [&](std::stop_token stop) {
    own.stop = std::move(stop);
    work(own);
  });
}

void Call::run(double steps, const Work& work) const { run(steps, std::nullopt, work); }

void Call::run(const View& data, const Work& work, double passes) const {
  const double bytes = passes * static_cast<double>(data.bytes().size);
  if (!data.on_device) return run(bytes / bytes_in_step, work);
  // The array's library has put its work ahead of that stream. To run there needs no events.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  run(bytes / gpu_bytes_in_step, reinterpret_cast<Stream>(legacy_stream), work);
}

void bind_calls(nb::module_& module) {
  nb::class_<Runtime>(module, "Runtime",
                      "CPU workers and GPUs, with the rates learned so far. Keep one for long.\n\n"
                      "threads=0 is one for each core. devices lists CUDA devices; the default is "
                      "device 0 if there is one, and [] is none. CUDA starts when a job needs it.")
      .def(nb::new_(&make_runtime), nb::kw_only(), "threads"_a = 0, "devices"_a = nb::none(),
           "emulated_gpus"_a = 0, "backend"_a = "tbb", "gpu_memory"_a = nb::none())
      .def_prop_ro("threads", &Runtime::threads, "The CPU workers, the calling thread included.")
      .def(
          "gpus",
          [](Runtime& runtime) {
            std::vector<std::string> names;
            without_gil(false, [&](const std::stop_token&) {
              for (const GpuInfo& gpu : runtime.gpus()) names.push_back(gpu.name);
            });
            return names;
          },
          "The names of the GPUs that work. It starts them, and waits.")
      .def(
          "why_no_gpu",
          [](Runtime& runtime) {
            std::string reason;
            without_gil(false, [&](const std::stop_token&) { reason = runtime.why_no_gpu(); });
            return reason;
          },
          "Why gpus() is empty; '' if it is not.");

  nb::class_<Call>(module, "Call")
      .def(nb::init<std::shared_ptr<Runtime>, std::string_view, std::optional<double>,
                    std::string_view, std::optional<double>, const nb::tuple&>(),
           "runtime"_a, "policy"_a = "auto", "alpha"_a = nb::none(), "launch"_a = "auto",
           "timeout"_a = nb::none(), "observers"_a = nb::tuple())
      .def_ro("runtime", &Call::runtime)
      .def("might_use_real_gpu",
           [](const Call& call) {
             if (call.options.policy == Policy::cpu) return false;
             std::vector<GpuInfo> gpus;
             without_gil(false, [&](const std::stop_token&) { gpus = call.runtime->gpus(); });
             return !gpus.empty() && gpus.front().id >= 0;
           })
      .def("make_latest", &Call::make_latest);
  module.def("last_report", [] {
    return latest_report && *latest_report ? std::optional(fields_of(**latest_report))
                                           : std::nullopt;
  });
}

}  // namespace yoke::python
