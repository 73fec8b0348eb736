#include "chai/flags.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "yoke/histogram.hpp"

namespace yoke::chai {
namespace {

constexpr std::array chai_policies{Policy::automatic, Policy::dynamic, Policy::cpu, Policy::gpu};
constexpr std::array chai_memories{Memory::pageable, Memory::pinned};

std::vector<plugin::Option> shared_flags(const Benchmark& benchmark) {
  const Defaults& defaults = benchmark.defaults;
  std::vector<plugin::Option> flags{
      {"-d,--device", "CUDA device, `emulated`, or `auto` for device 0 if it exists", "ID", "auto"},
      {"-i",
       benchmark.square_blocks ? "The side of a square block"
                               : "Threads in a block, rounded up to a multiple of 32",
       "N", defaults.i},
      {"-g", "Blocks", "N", defaults.g},
      {"-t", "CPU threads", "N", defaults.t},
      {"-w", benchmark.frames ? "Frames" : "Untimed warm-ups", "N", defaults.w},
      {"-r", benchmark.frames ? "More frames" : "Timed repetitions", "N", defaults.r},
      {"--warm-passes", "Untimed passes over all the frames", "N", benchmark.frames ? "0" : ""},
      {"--passes", "Timed passes", "N", benchmark.frames ? "1" : ""},
      {"-a",
       benchmark.sharing == Sharing::bins ? "The CPU's share of the bins"
                                          : "The CPU's share; outside 0..1, the dynamic worklist",
       "A", defaults.a}};
  std::erase_if(flags, [](const plugin::Option& flag) { return flag.fallback.empty(); });
  flags.push_back({.name = "--policy",
                   .help = "Leave the sharing to yoke, and the threads and blocks unless given",
                   .choices = cli::names_of(chai_policies)});
  flags.push_back({.name = "--memory",
                   .help = "Where the data lies (default pinned if a GPU may take part)",
                   .choices = cli::names_of(chai_memories)});
  flags.push_back({"-o", "Write the result as .npy, .csv, .png or .tif", "FILE"});
  return flags;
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

void read_sharing(const Benchmark& benchmark, const plugin::Arguments& flags,
                  cli::CommonOptions& options) {
  RunOptions& run = options.run;
  if (flags.has("--policy")) {
    for (const std::string flag : {"-a", "-l"}) {
      if (flags.has(flag)) throw InvalidArgument(flag + " and --policy both say who gets the work");
    }
    run.policy = flags.choice("--policy", chai_policies);
    return;
  }
  const double alpha = benchmark.defaults.a.empty() ? -1 : flags.real("-a");
  if (benchmark.sharing == Sharing::bins && (alpha < 0 || alpha > 1)) {
    throw InvalidArgument("hsto has no dynamic worklist, so -a must be from 0 to 1");
  }
  const bool has_blocks = (run.blocks > 0 || benchmark.defaults.g.empty()) && run.block_threads > 0;
  run.policy = chai_policy(alpha, options.runtime.threads > 0, has_blocks);
  if (run.policy == Policy::dynamic && benchmark.sharing == Sharing::placed)
    run.policy = Policy::automatic;
  if (run.policy != Policy::static_split) return;
  run.alpha = benchmark.sharing == Sharing::bins ? share_of(flags.whole("-b", {1, max_bins}), flags)
                                                 : alpha;
}

}  // namespace

cli::Syntax syntax_of(const Benchmark& benchmark) {
  std::vector<plugin::Option> own = benchmark.flags;
  std::erase_if(own, [](const plugin::Option& flag) { return flag.help.empty(); });
  return {"yoke chai " + benchmark.name,
          "Chai's " + benchmark.name + ". " + benchmark.summary,
          {{"Options", shared_flags(benchmark)}, {"The job", own}, cli::recording_group()}};
}

std::vector<plugin::Option> job_flags(const Benchmark& benchmark) {
  const std::vector<plugin::Option> shared = shared_flags(benchmark);
  std::vector<plugin::Option> flags = benchmark.flags;
  for (plugin::Option& flag : flags) {
    if (flag.help.empty()) flag = *std::ranges::find(shared, flag.name, &plugin::Option::name);
  }
  return flags;
}

cli::CommonOptions read_flags(const Benchmark& benchmark, const plugin::Arguments& flags,
                              std::stop_token stop) {
  const auto count = [&](const char* flag, unsigned least, unsigned most) {
    return static_cast<unsigned>(flags.whole(flag, {least, most}));
  };
  const auto tuning = [&](const char* flag, unsigned most) {
    if (!flags.has("--policy")) return count(flag, 0, most);
    return flags.has(flag) ? count(flag, 1, most) : 0;
  };
  // Not one nested initializer: if a later value throws, GCC 12 destroys the inner members twice.
  cli::CommonOptions options;
  RunOptions& run = options.run;
  options.runtime.threads = tuning("-t", max_threads);
  options.runtime.devices = cli::read_devices(flags, "-d");
  if (!benchmark.defaults.g.empty()) run.blocks = tuning("-g", max_blocks);
  const unsigned side = tuning("-i", benchmark.square_blocks ? 32 : 1024);
  run.block_threads = ((benchmark.square_blocks ? side * side : side) + 31) / 32 * 32;
  run.stop = std::move(stop);
  options.warmup = count(benchmark.frames ? "--warm-passes" : "-w", 0, cli::max_reps);
  options.reps = count(benchmark.frames ? "--passes" : "-r", 1, cli::max_reps);
  if (flags.has("--memory")) options.memory = flags.choice("--memory", chai_memories);
  read_sharing(benchmark, flags, options);
  cli::read_recording(flags, options);
  cli::refuse_idle_dump_at(flags);
  return options;
}

// Chai multiplies in float, so 0.29 of 100 tasks is 29, where double gives 28. The result points at
// the middle of the next task, so that the runtime rounds it down to Chai's count.
double share_of(std::uint64_t count, const plugin::Arguments& flags) {
  const double cut = std::trunc(static_cast<float>(count) * static_cast<float>(flags.real("-a")));
  return std::min((cut + 0.5) / static_cast<double>(count), 1.0);
}

std::vector<std::string> fall_back_to_cpu(Runtime& runtime, const plugin::Arguments& flags,
                                          RunOptions& run) {
  if (run.policy == Policy::cpu || !runtime.gpus().empty()) return {};
  if (run.policy == Policy::gpu ||
      std::isdigit(static_cast<unsigned char>(flags.text("-d")[0])) != 0 ||
      (run.policy == Policy::static_split && (flags.has("-a") || flags.has("-d")))) {
    throw Unsupported("the GPU's share needs a GPU: " + runtime.why_no_gpu() + "; " +
                      (flags.has("-a") ? "-a 1" : "--policy cpu") + " runs on the CPU alone");
  }
  run.policy = Policy::cpu;
  run.alpha.reset();
  return {"the CPU takes every task: " + runtime.why_no_gpu()};
}

}  // namespace yoke::chai
