#include <cmath>

#include "bench/bench.hpp"
#include "bench/cpu_peers.hpp"
#include "yoke/histogram.hpp"

namespace yoke::bench {
namespace {

/// A histogram's data, its right answer, and the latest answer given.
struct Counting {
  Counting(Bench& bench, const Case& of, Texture texture, unsigned bins) {
    const Pattern pattern(of.dtype, texture);
    samples = bench.data(of, pattern);
    const int bits = is_float(of.dtype) ? 0 : static_cast<int>(8 * size_of(of.dtype));
    options = {.bins = bins, .range = Interval{0, std::ldexp(1.0, bits)}};
    expected = reference::histogram(pattern.first(samples.size % Pattern::period), options).counts;
    if (samples.size < Pattern::period) return;
    const auto whole = reference::histogram(pattern.first(Pattern::period), options).counts;
    for (unsigned bin = 0; bin < bins; ++bin)
      expected[bin] += samples.size / Pattern::period * whole[bin];
  }

  View samples;
  HistogramOptions options;
  std::vector<std::uint64_t> expected;
  std::vector<std::uint64_t> counts;
};

Job counting_job(const std::shared_ptr<Counting>& it) {
  return {[it](Runtime& runtime, const RunOptions& run) {
            it->counts = histogram(runtime, it->samples, it->options, run).counts;
          },
          [it] { it->counts.clear(); }, [it] { return it->counts == it->expected; }};
}

void histogram_case(Bench& bench, DType dtype, Memory memory, Texture texture, unsigned bins) {
  std::string detail(name(texture));
  if (bins != 256) detail.append("/").append(std::to_string(bins)).append("-bins");
  const Case of = make_case("hist", dtype, memory, bench.settings().bytes, detail);
  if (!bench.wants(of)) return;
  const auto it = std::make_shared<Counting>(bench, of, texture, bins);
  const Job job = counting_job(it);
  std::vector<Runner> runners = bench.policies(of, job);
  if (memory != Memory::device) {
    runners.push_back({"peer:tbb", [&] { it->counts = tbb_histogram(it->samples, bins); },
                       job.prepare, job.check});
  }
  if (GpuPeers* gpu = bench.gpu()) {
    runners.push_back({memory == Memory::device ? "peer:cub" : "peer:copy+cub",
                       [&, gpu] { it->counts = gpu->histogram(it->samples, memory, bins); },
                       job.prepare, job.check});
  }
  if (memory != Memory::pinned || bench.gpu() == nullptr) return bench.run(of, runners);
  // How well the sides add up is a ratio of four runners, so they take more turns, and together.
  runners.push_back(host_read_limit(bench, it->samples.bytes()));
  bench.run(of, runners, /*least_seconds=*/2.5);
}

/// The fifth histogram of an Array and those after it, beside the same data in GPU memory.
void array_histogram_case(Bench& bench) {
  const Case of = make_array_case("hist", DType::u8, bench.settings().bytes, "uniform");
  if (!bench.wants(of) || bench.gpu() == nullptr) return;
  Case on_gpu = of;
  on_gpu.memory = Memory::device;
  const auto it = std::make_shared<Counting>(bench, on_gpu, Texture::uniform, 256);
  const Job job = counting_job(it);
  Array<std::uint8_t> array(bench.runtime(), of.bytes);
  Pattern(of.dtype, Texture::uniform).fill(array.edit().data(), of.bytes);

  constexpr unsigned untimed = 4;
  unsigned runs = 0;
  HistogramRun run;
  const auto check = [&] {
    return std::exchange(run.counts, {}) == it->expected &&
           (++runs <= untimed || run.report.link.to_gpu + run.report.tasks.cpu == 0);
  };
  bench.run(of, {{"auto", [&] { run = histogram(bench.runtime(), array, it->options); }, [] {},
                  check, untimed},
                 job.runner("device-data", bench.runtime()),
                 {"peer:cub",
                  [&] { it->counts = bench.gpu()->histogram(it->samples, Memory::device, 256); },
                  job.prepare, job.check}});
}

}  // namespace

Job histogram_job(Bench& bench, const Case& of) {
  return counting_job(std::make_shared<Counting>(bench, of, Texture::uniform, 256));
}

void histogram_cases(Bench& bench) {
  for (const Memory memory : {Memory::pinned, Memory::pageable, Memory::device}) {
    for (const DType dtype : {DType::u8, DType::u16, DType::f32}) {
      for (const Texture texture : {Texture::uniform, Texture::constant, Texture::photo}) {
        histogram_case(bench, dtype, memory, texture, 256);
        if (memory == Memory::device && dtype == DType::u16)
          histogram_case(bench, dtype, memory, texture, 4096);
      }
    }
  }
  array_histogram_case(bench);
}

}  // namespace yoke::bench
