#include <cmath>
#include <numeric>

#include "bench/bench.hpp"
#include "bench/cpu_peers.hpp"
#include "yoke/reduce.hpp"

namespace yoke::bench {
namespace {

struct SumProblem final : Problem {
  SumProblem(Bench& bench, const Case& of) {
    const Pattern pattern(DType::f32);
    values = bench.data(of, pattern);
    const auto sum_of_first = [&](std::uint64_t count) {
      const std::span<const float> part = pattern.first(count).as<float>();
      return std::accumulate(part.begin(), part.end(), 0.0);
    };
    const std::uint64_t periods = values.size / Pattern::period;
    expected = static_cast<double>(periods) * sum_of_first(Pattern::period) +
               sum_of_first(values.size % Pattern::period);
  }

  Choice run(Runtime& runtime, const RunOptions& run) override {
    const ReduceRun done = reduce(runtime, values, {}, run);
    sum = done.value.to<double>().value_or(0);
    return done.report.decision.choice;
  }
  void prepare() override { sum = 0; }
  bool check() override { return within(1e-12); }
  [[nodiscard]] bool within(double tolerance) const {
    return std::abs(sum - expected) <= tolerance * expected;
  }

  View values;
  double expected = 0;
  double sum = 0;
};

}  // namespace

std::unique_ptr<Problem> sum_problem(Bench& bench, const Case& of) {
  return std::make_unique<SumProblem>(bench, of);
}

void reduce_cases(Bench& bench) {
  for (const Memory memory : {Memory::pinned, Memory::pageable, Memory::device}) {
    const Case of{"reduce", DType::f32, memory, bench.settings().bytes, "sum"};
    if (!bench.wants(of)) continue;
    SumProblem problem(bench, of);
    std::vector<Runner> runners = bench.policies(of, problem);
    const auto add_peer = [&](const char* name, std::function<void()> run) {
      // The peers add in f32, which is their fastest form.
      runners.emplace_back(problem.peer(name, std::move(run))).check = [&] {
        return problem.within(1e-5);
      };
    };
    if (memory != Memory::device) {
      add_peer("peer:tbb", [&] { problem.sum = tbb_sum(problem.values.as<float>()); });
    }
    if (bench.gpu() != nullptr) {
      add_peer(memory == Memory::device ? "peer:cub" : "peer:copy+cub",
               [&] { problem.sum = bench.gpu()->sum(problem.values, memory); });
    }
    bench.run(of, runners);
  }
}

}  // namespace yoke::bench
