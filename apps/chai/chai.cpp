#include "chai/chai.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "framework/data/prepared.hpp"
#include "framework/options/common_options.hpp"
#include "framework/options/logging.hpp"
#include "framework/options/paths.hpp"
#include "framework/run/recorders.hpp"
#include "framework/run/run_command.hpp"
#include "yoke/observer.hpp"

namespace yoke::cli {
namespace {

Syntax chai_syntax(const std::string& benchmark) {
  const bool is_pad = benchmark == "pad";
  const char* share = benchmark == "hsti" ? "0.2" : "0.25";
  const std::vector<plugin::Option> shared{
      {"-d,--device", "CUDA device, `emulated`, or `auto` for device 0 if it exists", "ID", "auto"},
      {"-i", "Threads in a block, rounded up to a multiple of 32", "N", "256"},
      {"-g", "Blocks", "N", is_pad ? "8" : "16"},
      {"-t", "CPU threads", "N", "4"},
      {"-w", "Untimed warm-ups", "N", "5"},
      {"-r", "Timed repetitions", "N", "50"},
      {"-a",
       benchmark == "hsto" ? "The CPU's share of the bins"
                           : "The CPU's share; outside 0..1, the dynamic worklist",
       "A", is_pad ? "0.1" : share},
      {"-o", "Write the result as .npy or .csv", "FILE"}};
  const std::vector<plugin::Option> matrix{{"-m", "Rows", "N", "1000"},
                                           {"-n", "Columns", "N", "999"},
                                           {"-e", "Extra columns", "N", "1"}};
  const std::vector<plugin::Option> image{
      {"-n", "Pixels; with -f, all of the file's unless given", "N", "1572864"},
      {"-b", "Bins", "N", "256"},
      {"-f", "The image", "FILE", "./input/image_VanHateren.iml"}};
  return {"yoke chai " + benchmark,
          "The " + benchmark + " benchmark of the Chai suite",
          {{"Options", shared}, {"The job", is_pad ? matrix : image}, recording_group()}};
}

Policy chai_policy(double alpha, bool has_threads, bool has_blocks) {
  if (alpha < 0 || alpha > 1) {
    if (has_threads && has_blocks) return Policy::dynamic;
    if (!has_threads && !has_blocks) throw InvalidArgument("with -t 0 and no blocks, nothing runs");
    return has_threads ? Policy::cpu : Policy::gpu;
  }
  if (alpha > 0 && !has_threads)
    throw InvalidArgument("-t 0 leaves the CPU's share to no thread; add -a 0");
  if (alpha < 1 && !has_blocks) {
    throw InvalidArgument("-g 0 or -i 0 leaves the GPU's share to no block; add -a 1");
  }
  if (alpha == 1) return Policy::cpu;
  return alpha == 0 ? Policy::gpu : Policy::static_split;
}

// Chai multiplies in float, so 0.29 of 100 bins is 29, where double gives 28. The half bin keeps
// the runtime's own rounding from moving the cut.
double share_of_bins(const plugin::Arguments& flags) {
  const auto bins = static_cast<float>(flags.whole("-b", {1, max_bins}));
  const double cut = std::trunc(bins * static_cast<float>(flags.real("-a")));
  return std::min((cut + 0.5) / bins, 1.0);
}

CommonOptions chai_options(const plugin::Arguments& flags, bool by_bins, std::stop_token stop) {
  const auto count = [&](const char* flag, unsigned least, unsigned most) {
    return static_cast<unsigned>(flags.whole(flag, {least, most}));
  };
  // Not one nested initializer: if a later value throws, GCC 12 destroys the inner members twice.
  CommonOptions options;
  RunOptions& run = options.run;
  options.runtime.threads = count("-t", 0, max_threads);
  options.runtime.devices = read_devices(flags, "-d");
  run.blocks = count("-g", 0, max_blocks);
  run.block_threads = (count("-i", 0, 1024) + 31) / 32 * 32;
  run.stop = std::move(stop);
  options.warmup = count("-w", 0, max_reps);
  options.reps = count("-r", 1, max_reps);
  const double alpha = flags.real("-a");
  if (by_bins && (alpha < 0 || alpha > 1)) {
    throw InvalidArgument("hsto has no dynamic worklist, so -a must be from 0 to 1");
  }
  run.policy =
      chai_policy(alpha, options.runtime.threads > 0, run.blocks > 0 && run.block_threads > 0);
  if (run.policy == Policy::static_split) run.alpha = by_bins ? share_of_bins(flags) : alpha;
  read_recording(flags, options);
  refuse_idle_dump_at(flags);
  return options;
}

// With no GPU, a share that the user chose is an error. The default one falls to the CPU.
void fall_back_to_cpu(Runtime& runtime, const plugin::Arguments& flags, RunOptions& run) {
  if (run.policy == Policy::cpu || !runtime.gpus().empty()) return;
  if (run.policy != Policy::dynamic && (flags.has("-a") || flags.has("-d"))) {
    throw Unsupported("the GPU's share needs a GPU: " + runtime.why_no_gpu() +
                      "; -a 1 runs on the CPU alone");
  }
  warn(*runtime.logger(), "the CPU takes every task: " + runtime.why_no_gpu());
  run.policy = Policy::cpu;
  run.alpha.reset();
}

std::string phase_line(const char* phase, double seconds) {
  return fmt::format("{} Time (ms): {:f}\n", phase, seconds * 1e3);
}

template <class Function>
std::string timed_phase(const char* phase, Function function) {
  const Clock::time_point start = Clock::now();
  function();
  return phase_line(phase, std::chrono::duration<double>(Clock::now() - start).count());
}

double mean_kernel_seconds(ChaiBenchmark& benchmark, Runtime& runtime, Recorders& recorders,
                           const CommonOptions& options) {
  const auto fresh = [&] { return benchmark.fresh(runtime, options.run.stop); };
  for (unsigned rep = 0; rep < options.warmup; ++rep) runtime.run(fresh(), options.run);
  double total = 0;
  for (unsigned rep = 0; rep < options.reps; ++rep) total += recorders.run(fresh()).seconds;
  return total / options.reps;
}

Reply run_benchmark(std::unique_ptr<ChaiBenchmark> benchmark, const plugin::Arguments& flags,
                    CommonOptions options) {
  std::optional<io::ResultFile> file;
  if (flags.has("-o")) file.emplace(output_path(flags));
  Runtime runtime(options.runtime);
  fall_back_to_cpu(runtime, flags, options.run);
  Recorders recorders(options, runtime);
  const bool on_gpu = asks_for_gpu(options.run);

  Reply reply;
  if (on_gpu && !options.runtime.devices.emulated_gpus.empty()) reply.out = "Device: emulated\n";
  reply.out += timed_phase("Allocation", [&] {
    benchmark->allocate(runtime, on_gpu ? Memory::pinned : Memory::pageable);
  });
  reply.out +=
      timed_phase("Initialization", [&] { benchmark->initialize(runtime, options.run.stop); });
  reply.out += phase_line("Kernel", mean_kernel_seconds(*benchmark, runtime, recorders, options));

  const std::string mismatch = benchmark->mismatch();
  check_interrupt(options.run);
  reply.failed = !mismatch.empty();
  if (reply.failed) reply.err = "yoke: the result is wrong: " + mismatch + '\n';
  if (file && !reply.failed) {
    file->commit_with(recorders.files());
    benchmark->write(*file);
  } else {
    io::commit_together(recorders.files());
  }
  reply.out += timed_phase("Deallocation", [&] { benchmark.reset(); });
  reply.out += reply.failed ? "Test failed\n" : "Test Passed\n";
  if (writes_to_stdout(flags)) reply.err += std::exchange(reply.out, {});
  return reply;
}

}  // namespace

Reply run_chai(const Words& words, const std::stop_token& stop) {
  const std::string benchmark = words.empty() ? "" : words.front();
  if (benchmark == "-h" || benchmark == "--help") {
    return {"Usage: yoke chai pad|hsti|hsto [FLAGS]\nAfter the benchmark, -h lists its flags.\n"};
  }
  if (benchmark != "pad" && benchmark != "hsti" && benchmark != "hsto") {
    throw InvalidArgument("chai takes pad, hsti or hsto, not '" + benchmark + "'");
  }
  const Parsed parsed = parse(chai_syntax(benchmark), {words.begin() + 1, words.end()});
  if (!parsed.help.empty()) return {parsed.help};
  refuse_operands(parsed.operands);
  const plugin::Arguments& flags = parsed.arguments;
  check_output_paths({flags, benchmark == "pad" ? Words{} : Words{flags.text("-f")}});
  CommonOptions options = chai_options(flags, benchmark == "hsto", stop);
  const Split split = benchmark == "hsto" ? Split::output : Split::input;
  return run_benchmark(benchmark == "pad" ? chai_pad(flags) : chai_histogram(flags, split), flags,
                       std::move(options));
}

}  // namespace yoke::cli
