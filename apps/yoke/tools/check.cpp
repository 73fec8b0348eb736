#include "tools/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <optional>
#include <utility>

#include "sdk/data/prepared.hpp"
#include "sdk/options/logging.hpp"
#include "sdk/run/run_command.hpp"

namespace yoke::cli {
namespace {

// Ends a run whose tasks wait for a flag that never comes. The built-in inputs take milliseconds.
constexpr std::chrono::seconds check_timeout{60};

/// Makes an emulated device fail once it has begun a task, to test Plan::repeatable.
class FaultInjector {
 public:
  void arm(bool armed) { state_ = armed ? State::armed : State::off; }

  void on_step(std::string_view step) {
    if (moves(State::due, State::off)) throw GpuError("the check made the device fail");
    if (step == "task") moves(State::armed, State::due);
  }

 private:
  enum class State : std::uint8_t { off, armed, due };

  bool moves(State from, State to) { return state_.compare_exchange_strong(from, to); }

  std::atomic<State> state_{State::off};
};

/// The user's data if it is described in any way; otherwise none, one element, and two odd sizes.
std::vector<DataOptions> data_to_check(const plugin::Command& command, const DataOptions& data) {
  if (command.inputs.empty() || !data.files.empty() || data.read.size || data.read.rows ||
      data.read.cols) {
    return {data};
  }
  std::vector<DataOptions> variants;
  for (const auto& [rows, cols] : {std::pair{0U, 7U}, {1U, 1U}, {37U, 101U}, {509U, 521U}}) {
    io::ReadOptions& read = variants.emplace_back(data).read;
    if (command.inputs.front().shape.size() == 2) {
      read.rows = rows;
      read.cols = cols;
    } else {
      read.size = rows * cols;
    }
  }
  return variants;
}

void check_counts(const Report& report) {
  const TaskCounts& tasks = report.tasks;
  if (tasks.cpu + tasks.gpu != tasks.total || (report.policy == Policy::cpu && tasks.gpu != 0) ||
      (report.policy == Policy::gpu && tasks.cpu != 0)) {
    throw Error(fmt::format("of {} tasks, the CPU ran {} and the GPU {}", tasks.total, tasks.cpu,
                            tasks.gpu));
  }
}

class Checker {
 public:
  Checker(const plugin::Command& command, const plugin::Arguments& arguments,
          const CommonOptions& options, CheckLog& log)
      : command_(command), arguments_(arguments), options_(options), log_(log) {
    if (!options_.run.timeout) options_.run.timeout = check_timeout;
    // The checks make devices fail on purpose, so warnings are off unless the user asks for them.
    if (!options.given.has("--log-level") && !options.given.has("-v")) {
      options_.runtime.logger = stderr_logger("error");
    }
  }

  void check_all() {
    if (options_.given.has("--device")) {
      check_device(options_.runtime.devices);
    } else {
      check_device(Devices::none());
      check_device(Devices::emulated(
                       {{.on_step = [this](std::string_view step) { faults_.on_step(step); }}}),
                   /*injects_faults=*/true);
      check_device({});
    }
    if (runs_ == 0) {
      throw InvalidArgument(command_.name + " could not run at all: " + first_obstacle_);
    }
  }

 private:
  /// The one value that the user chose, or else all of them.
  template <class Value, std::size_t count>
  [[nodiscard]] std::vector<Value> chosen_or_all(const std::array<Value, count>& all, bool chosen,
                                                 Value value) const {
    return chosen ? std::vector{value} : std::vector(all.begin(), all.end());
  }

  void note(const std::string& text) {
    if (std::ranges::count(log_.notes, text) == 0) log_.notes.push_back(text);
  }

  void record_obstacle(const std::string& obstacle) {
    if (first_obstacle_.empty()) first_obstacle_ = obstacle;
  }

  void check_device(const Devices& devices, bool injects_faults = false) {
    RuntimeOptions settings = options_.runtime;
    settings.devices = devices;
    const bool wants_cuda = !devices.cuda_ids || !devices.cuda_ids->empty();
    DeviceChecks checked{command_.name, "none"};
    for (const CpuBackend backend :
         chosen_or_all(all_backends, options_.given.has("--cpu-backend"), settings.cpu_backend)) {
      settings.cpu_backend = backend;
      Runtime runtime(settings);
      const std::vector<GpuInfo> gpus = runtime.gpus();
      if (gpus.empty() && wants_cuda) {
        record_obstacle(runtime.why_no_gpu());
        note("no kernel was run: " + runtime.why_no_gpu());
        return;
      }
      if (!gpus.empty()) checked.device = gpus.front().name;
      for (const Memory memory : chosen_or_all(all_memories, options_.memory.has_value(),
                                               options_.memory.value_or(Memory::pageable))) {
        if (memory == Memory::device && gpus.empty()) continue;
        for (const DataOptions& data : data_to_check(command_, options_.data)) {
          check_data({runtime, backend, memory, checked, injects_faults}, data);
        }
      }
    }
    log_.checks.push_back(std::move(checked));
  }

  struct Configuration {
    Runtime& runtime;
    CpuBackend backend;
    Memory memory;
    DeviceChecks& checked;
    bool injects_faults;
  };

  std::optional<Prepared> prepare(const Configuration& config, const DataOptions& data) {
    CommonOptions options = options_;
    options.data = data;
    options.memory = config.memory;
    try {
      return Prepared(command_, arguments_, options, config.runtime);
    } catch (const InvalidArgument& refusal) {
      record_obstacle(refusal.what());
      note(fmt::format("{} refused an input{}: {}", command_.name,
                       config.memory == Memory::device ? " in device memory" : "", refusal.what()));
      return std::nullopt;
    }
  }

  void check_data(const Configuration& config, const DataOptions& data) {
    std::optional<Prepared> prepared = prepare(config, data);
    if (!prepared) return;
    RunOptions run = options_.run;
    const bool chosen = options_.given.has("--policy") || options_.given.has("--alpha");
    for (const Policy policy : chosen_or_all(all_policies, chosen, run.policy)) {
      for (const Launch launch :
           chosen_or_all(all_launches, options_.given.has("--launch"), options_.run.launch)) {
        run.policy = policy;
        run.launch = launch;
        for (unsigned rep = 0; rep < options_.reps; ++rep) check_run(config, *prepared, run, false);
        if (config.injects_faults && policy == Policy::dynamic && can_recover(config, *prepared)) {
          check_run(config, *prepared, run, true);
        }
      }
    }
  }

  static bool can_recover(const Configuration& config, Prepared& prepared) {
    const WorkloadRef workload = prepared.fresh();
    return workload.plan().repeatable && config.runtime.supports(workload, {.policy = Policy::cpu});
  }

  void check_run(const Configuration& config, Prepared& prepared, const RunOptions& run,
                 bool failing) {
    try {
      const WorkloadRef workload = prepared.fresh();
      if (const Support support = config.runtime.supports(workload, run); !support) {
        record_obstacle(support.obstacle);
        ++config.checked.unsupported;
        return;
      }
      faults_.arm(failing);
      const Report report = config.runtime.run(workload, run);
      check_counts(report);
      // The CPU may have made up for a kernel that faulted, and the result alone would hide that.
      for (const GpuReport& gpu : report.gpus) {
        if (!failing && !gpu.failure.empty()) throw GpuError(gpu.failure);
      }
      prepared.verify();
      ++config.checked.passed;
    } catch (const std::exception& error) {
      check_interrupt(run);
      const std::vector<std::string> inputs = prepared.inputs();
      config.checked.failures.push_back(
          fmt::format("--policy {} --cpu-backend {} --launch {} --memory {}{}{}: {}",
                      name(run.policy), name(config.backend), name(run.launch), name(config.memory),
                      inputs.empty() ? "" : " on " + inputs.front(),
                      failing ? ", with the device made to fail" : "", error.what()));
    }
    ++runs_;
  }

  const plugin::Command& command_;
  const plugin::Arguments& arguments_;
  CommonOptions options_;
  CheckLog& log_;
  FaultInjector faults_;
  std::uint64_t runs_ = 0;
  std::string first_obstacle_;
};

}  // namespace

void check_command(const plugin::Command& command, const plugin::Arguments& arguments,
                   const CommonOptions& options, CheckLog& log) {
  refuse_options(options.given,
                 {"-o", "--stats", "--trace", "--dump-at", "--m5ops", "--nvtx", "--explain"},
                 "check");
  Checker(command, arguments, options, log).check_all();
}

}  // namespace yoke::cli
