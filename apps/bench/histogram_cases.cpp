#include <cmath>

#include "bench/bench.hpp"
#include "bench/cpu_peers.hpp"
#include "yoke/histogram.hpp"

namespace yoke::bench {
namespace {

struct HistogramProblem final : Problem {
  HistogramProblem(Bench& bench, const Case& of, Distribution distribution, unsigned bins) {
    const Pattern pattern(of.dtype, distribution);
    samples = bench.data(of, pattern);
    const int bits = is_float(of.dtype) ? 0 : static_cast<int>(8 * size_of(of.dtype));
    options = {.bins = bins, .range = Interval{0, std::ldexp(1.0, bits)}};
    expected = reference::histogram(pattern.first(samples.size % Pattern::period), options).counts;
    if (samples.size < Pattern::period) return;
    const auto whole = reference::histogram(pattern.first(Pattern::period), options).counts;
    for (unsigned bin = 0; bin < bins; ++bin)
      expected[bin] += samples.size / Pattern::period * whole[bin];
  }

  Choice run(Runtime& runtime, const RunOptions& run) override {
    HistogramRun done = histogram(runtime, samples, options, run);
    counts = std::move(done.counts);
    return done.report.decision.choice;
  }
  void prepare() override { counts.clear(); }
  bool check() override { return counts == expected; }
  Runner cub(GpuPeers* gpu, Memory memory) {
    const auto bins = static_cast<unsigned>(options.bins);
    return peer(memory == Memory::device ? "peer:cub" : "peer:copy+cub",
                [=, this] { counts = gpu->histogram(samples, memory, bins); });
  }

  View samples;
  HistogramOptions options;
  std::vector<std::uint64_t> expected;
  std::vector<std::uint64_t> counts;
};

void histogram_case(Bench& bench, DType dtype, Memory memory, Distribution distribution,
                    unsigned bins) {
  std::string detail(name(distribution));
  if (bins != 256) detail.append("/").append(std::to_string(bins)).append("-bins");
  const Case of{"hist", dtype, memory, bench.settings().bytes, detail};
  if (!bench.wants(of)) return;
  HistogramProblem problem(bench, of, distribution, bins);
  std::vector<Runner> runners = bench.policies(of, problem);
  if (memory != Memory::device) {
    runners.push_back(
        problem.peer("peer:tbb", [&] { problem.counts = tbb_histogram(problem.samples, bins); }));
  }
  if (bench.gpu() != nullptr) runners.push_back(problem.cub(bench.gpu(), memory));
  if (memory != Memory::pinned || bench.gpu() == nullptr) return bench.run(of, runners);
  // How well the sides add up is a ratio of four runners, so they take more turns, and together.
  runners.push_back(host_read_limit(bench, problem.samples.bytes()));
  bench.run(of, runners, /*least_seconds=*/2.5);
}

/// The fifth histogram of an Array and those after it, beside the same data in GPU memory.
void array_histogram_case(Bench& bench) {
  const Case of{"hist", DType::u8, Memory::pinned, bench.settings().bytes, "uniform", "array"};
  if (!bench.wants(of) || bench.gpu() == nullptr) return;
  Case on_gpu = of;
  on_gpu.memory = Memory::device;
  HistogramProblem problem(bench, on_gpu, Distribution::uniform, 256);
  Array<std::uint8_t> array(bench.runtime(), of.bytes);
  Pattern(of.dtype).fill(array.edit().data(), of.bytes);

  constexpr unsigned untimed = 4;
  unsigned runs = 0;
  HistogramRun run;
  const auto check = [&] {
    return std::exchange(run.counts, {}) == problem.expected &&
           (++runs <= untimed || run.report.link.to_gpu + run.report.tasks.cpu == 0);
  };
  bench.run(of, {{"auto", [&] { run = histogram(bench.runtime(), array, problem.options); }, [] {},
                  check, untimed},
                 problem.runner("device-data", bench.runtime()),
                 problem.cub(bench.gpu(), Memory::device)});
}

}  // namespace

std::unique_ptr<Problem> histogram_problem(Bench& bench, const Case& of) {
  return std::make_unique<HistogramProblem>(bench, of, Distribution::uniform, 256);
}

void histogram_cases(Bench& bench) {
  for (const Memory memory : {Memory::pinned, Memory::pageable, Memory::device}) {
    for (const DType dtype : {DType::u8, DType::u16, DType::f32}) {
      for (const Distribution distribution :
           {Distribution::uniform, Distribution::constant, Distribution::photo}) {
        histogram_case(bench, dtype, memory, distribution, 256);
        if (memory == Memory::device && dtype == DType::u16)
          histogram_case(bench, dtype, memory, distribution, 4096);
      }
    }
  }
  array_histogram_case(bench);
}

}  // namespace yoke::bench
