#include "chai/chai.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "chai/flags.hpp"
#include "sdk/options/logging.hpp"
#include "sdk/options/paths.hpp"
#include "sdk/program/command_line.hpp"
#include "sdk/run/recorders.hpp"
#include "sdk/run/run_command.hpp"
#include "yoke/detail/cancel_scope.hpp"

namespace yoke::cli {
namespace {

using chai::Benchmark;

std::vector<Benchmark> benchmarks() {
  return {chai::bfs(),  chai::bs(),  chai::cedd(), chai::cedt(), chai::hsti(),
          chai::hsto(), chai::pad(), chai::rscd(), chai::rsct(), chai::sc(),
          chai::sssp(), chai::tq(),  chai::tqh(),  chai::trns()};
}

/// A benchmark with its data.
class Loaded final : public plugin::Instance {
 public:
  Loaded(const Benchmark& benchmark, chai::Setting given) : setting(std::move(given)) {
    const detail::CancelScope wanted([this] { setting.check_interrupt(); });
    instance_ = benchmark.make(setting);
    for (const std::string& warning : setting.warnings) warn(*setting.runtime.logger(), warning);
  }

  WorkloadRef fresh() override { return instance_->fresh(); }
  plugin::Result result() override { return instance_->result(); }
  std::string mismatch() override { return instance_->mismatch(); }

  chai::Setting setting;

 private:
  std::unique_ptr<plugin::Instance> instance_;
};

double seconds_in(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

std::string phase_line(const char* phase, double seconds) {
  return fmt::format("{} Time (ms): {:f}\n", phase, seconds * 1e3);
}

/// The time covered by the stretches that `counts` accepts. An overlap is counted once.
template <class Stretches, class Counts>
double seconds_covered(Stretches stretches, Counts counts) {
  std::ranges::sort(stretches, {}, [](const auto& each) { return each.begin; });
  Clock::time_point reached;
  Clock::duration covered{};
  for (const auto& each : stretches) {
    if (!counts(each) || each.end <= reached) continue;
    covered += each.end - std::max(each.begin, reached);
    reached = each.end;
  }
  return seconds_in(covered);
}

/// The means over `runs`, which took `total` seconds.
std::string proxy_lines(const std::vector<TracedRun>& runs, double total) {
  std::vector<Activity> on_cpu;
  std::vector<Transfer> transfers;
  double kernels = 0;
  for (const TracedRun& run : runs) {
    for (const auto& lane : run.cpu_lanes) on_cpu.insert(on_cpu.end(), lane.begin(), lane.end());
    transfers.insert(transfers.end(), run.transfers.begin(), run.transfers.end());
    for (const GpuReport& gpu : run.report.gpus) kernels += gpu.kernel_seconds;
  }
  const auto line = [&](const char* phase, double seconds) {
    return phase_line(phase, seconds / static_cast<double>(runs.size()));
  };
  const auto copies = [&](Transfer::Direction direction) {
    return seconds_covered(transfers,
                           [=](const Transfer& each) { return each.direction == direction; });
  };
  return line("Total Proxies", total) +
         line("CPU Proxy: Kernel", seconds_covered(on_cpu, [](const Activity&) { return true; })) +
         line("GPU Proxy: Copy To Device", copies(Transfer::Direction::to_gpu)) +
         line("GPU Proxy: Kernel", kernels) +
         line("GPU Proxy: Copy Back", copies(Transfer::Direction::from_gpu));
}

Reply run_benchmark(const Benchmark& benchmark, const plugin::Arguments& flags,
                    CommonOptions options) {
  std::optional<io::ResultFile> file;
  if (flags.has("-o")) file.emplace(output_path(flags));
  Runtime runtime(options.runtime);
  RunOptions& run = options.run;
  std::vector<std::string> warnings = chai::fall_back_to_cpu(runtime, flags, run);
  const bool on_gpu = run.policy != Policy::cpu;

  Reply reply;
  if (on_gpu && !options.runtime.devices.emulated_gpus.empty()) reply.out = "Device: emulated\n";
  Clock::time_point start = Clock::now();
  const Memory memory = options.memory.value_or(on_gpu ? Memory::pinned : Memory::pageable);
  chai::Setting setting(flags, runtime, memory, run.stop, !flags.has("--policy"));
  setting.warnings = std::move(warnings);
  auto loaded = std::make_unique<Loaded>(benchmark, std::move(setting));
  const double allocation = loaded->setting.allocation_seconds();
  reply.out += phase_line("Allocation", allocation) +
               phase_line("Initialization", seconds_in(Clock::now() - start) - allocation);

  if (run.alpha && benchmark.sharing == chai::Sharing::whole_tasks)
    run.alpha = chai::share_of(loaded->fresh().plan().tasks, flags);
  const RunOptions untimed = run;
  Trace proxies;
  if (benchmark.frames) run.observers.push_back(&proxies);
  Recorders recorders(options, runtime);
  const auto timings = charts::repeat({options.warmup, options.reps, run.stop}, [&](bool timed) {
    return timed ? recorders.run(loaded->fresh()) : runtime.run(loaded->fresh(), untimed);
  });
  const double total = std::reduce(timings.seconds.begin(), timings.seconds.end());
  reply.out += benchmark.frames ? proxy_lines(proxies.runs(), total)
                                : phase_line("Kernel", total / options.reps);

  const std::string mismatch = loaded->mismatch();
  check_interrupt(run);
  reply.failed = !mismatch.empty();
  if (reply.failed) {
    reply.err = complaint("the result is wrong: " + mismatch);
    file.reset();
  }
  commit_result(file, file ? loaded->result() : plugin::Result{}, recorders.files());
  start = Clock::now();
  loaded.reset();
  reply.out += phase_line("Deallocation", seconds_in(Clock::now() - start));
  reply.out += reply.failed ? "Test failed\n" : "Test Passed\n";
  if (writes_to_stdout(flags)) reply.err += std::exchange(reply.out, {});
  return reply;
}

/// Every file that the benchmark reads, so that no output may overwrite one.
Words input_files(const Benchmark& benchmark, const plugin::Arguments& flags) {
  Words files;
  for (const plugin::Option& flag : benchmark.flags) {
    if (flag.values == "FILE") files.push_back(flags.text(flag.name));
    if (flag.values != "PREFIX") continue;
    const std::uint64_t count =
        benchmark.frames ? flags.whole("-w", {0, max_reps}) + flags.whole("-r", {1, max_reps}) : 2;
    for (std::uint64_t k = 0; k < count; ++k) {
      files.push_back(
          fmt::format("{}{}.{}", flags.text(flag.name), k, benchmark.frames ? "txt" : "float"));
    }
  }
  return files;
}

}  // namespace

Reply run_chai(const Words& words, const std::stop_token& stop) {
  const std::vector<Benchmark> all = benchmarks();
  const std::string name = words.empty() ? "" : words.front();
  const Benchmark* const benchmark = find_named(all, name);
  if (benchmark == nullptr) {
    std::string names;
    std::string help = "Usage: yoke chai BENCHMARK [FLAGS]\n\n";
    for (const Benchmark& each : all) {
      names += (names.empty() ? "" : ", ") + each.name;
      help += listing(each.name, each.summary);
    }
    if (name == "-h" || name == "--help")
      return {help + "\nAfter the benchmark, -h lists its flags.\n"};
    throw InvalidArgument("chai takes one of " + names + ", not '" + name + "'");
  }
  const Parsed parsed = parse(chai::syntax_of(*benchmark), {words.begin() + 1, words.end()});
  if (!parsed.help.empty()) return {parsed.help};
  refuse_operands(parsed.operands);
  const plugin::Arguments& flags = parsed.arguments;
  check_output_paths({flags, input_files(*benchmark, flags)});
  return run_benchmark(*benchmark, flags, chai::read_flags(*benchmark, flags, stop));
}

std::vector<plugin::Command> chai_commands(bool as_chai_places) {
  std::vector<plugin::Command> commands;
  for (const Benchmark& benchmark : benchmarks()) {
    const auto prepare = [=](plugin::Host& host) {
      const plugin::Arguments& flags = host.arguments();
      refuse_options(
          flags, {"--dtype", "--size", "--rows", "--cols", "--seed", "--memory", "--task-size"},
          "Chai's " + benchmark.name + ", whose own flags shape its job; --help lists them");
      check_output_paths({flags, input_files(benchmark, flags)});
      return std::make_unique<Loaded>(
          benchmark, chai::Setting(flags, host.runtime(), Memory::pinned, host.run_options().stop,
                                   as_chai_places));
    };
    commands.push_back(
        {benchmark.name, benchmark.summary, chai::job_flags(benchmark), {}, prepare});
  }
  return commands;
}

}  // namespace yoke::cli
