#include <cmath>
#include <numeric>

#include "bench/bench.hpp"
#include "bench/cpu_peers.hpp"
#include "yoke/reduce.hpp"

namespace yoke::bench {
namespace {

struct Summing {
  Summing(Bench& bench, const Case& of) {
    const Pattern pattern(DType::f32, Texture::uniform);
    values = bench.data(of, pattern);
    const auto sum_of_first = [&](std::uint64_t count) {
      const std::span<const float> part = pattern.first(count).as<float>();
      return std::accumulate(part.begin(), part.end(), 0.0);
    };
    const std::uint64_t periods = values.size / Pattern::period;
    expected = static_cast<double>(periods) * sum_of_first(Pattern::period) +
               sum_of_first(values.size % Pattern::period);
  }

  [[nodiscard]] bool within(double tolerance) const {
    return std::abs(sum - expected) <= tolerance * expected;
  }

  View values;
  double expected = 0;
  double sum = 0;
};

Job summing_job(const std::shared_ptr<Summing>& it) {
  return {[it](Runtime& runtime, const RunOptions& run) {
            it->sum = reduce(runtime, it->values, {}, run).value.to<double>().value_or(0);
          },
          [it] { it->sum = 0; }, [it] { return it->within(1e-12); }};
}

}  // namespace

Job sum_job(Bench& bench, const Case& of) {
  return summing_job(std::make_shared<Summing>(bench, of));
}

void reduce_cases(Bench& bench) {
  for (const Memory memory : {Memory::pinned, Memory::pageable, Memory::device}) {
    const Case of = make_case("reduce", DType::f32, memory, bench.settings().bytes, "sum");
    if (!bench.wants(of)) continue;
    const auto it = std::make_shared<Summing>(bench, of);
    const Job job = summing_job(it);
    std::vector<Runner> runners = bench.policies(of, job);
    // The peers add in f32, which is their fastest form.
    const auto near = [&] { return it->within(1e-5); };
    if (memory != Memory::device) {
      runners.push_back(
          {"peer:tbb", [&] { it->sum = tbb_sum(it->values.as<float>()); }, job.prepare, near});
    }
    if (GpuPeers* gpu = bench.gpu()) {
      runners.push_back({memory == Memory::device ? "peer:cub" : "peer:copy+cub",
                         [&, gpu] { it->sum = gpu->sum(it->values, memory); }, job.prepare, near});
    }
    bench.run(of, runners);
  }
}

}  // namespace yoke::bench
