// What yoke itself costs: for a run with no work in it, when idle, and with observers attached.
#include <oneapi/tbb/parallel_for.h>

#include <ctime>
#include <fstream>
#include <thread>
#include <utility>

#include "bench/bench.hpp"
#include "yoke/stats.hpp"
#include "yoke/trace.hpp"

namespace yoke::bench {
namespace {

struct EmptyWorkload {
  std::uint64_t tasks;
  [[nodiscard]] Plan plan() const { return {.name = "nothing", .tasks = tasks}; }
  static void cpu(const Claim& /*claim*/) {}
};

void empty_run_case(Bench& bench) {
  const Case of{"overhead", DType::u8, Memory::pageable, 0, "empty-run"};
  if (!bench.wants(of)) return;
  Runtime& runtime = bench.runtime();
  EmptyWorkload nothing{runtime.threads()};
  std::uint64_t done = 0;
  bench.run(of, {{"cpu", [&] { done = runtime.run(nothing, {.policy = Policy::cpu}).tasks.cpu; },
                  [&] { done = 0; }, [&] { return done == nothing.tasks; }},
                 {"peer:tbb", [&] { tbb::parallel_for(0U, runtime.threads(), [](unsigned) {}); }}});
}

/// Its row's `seconds` is the CPU time that the whole process uses in one idle second.
void idle_case(Bench& bench) {
  const Case of{"overhead", DType::u8, Memory::pinned, bench.settings().bytes, "idle-second"};
  if (!bench.wants(of)) return;
  time_once(histogram_problem(bench, of)->runner("dynamic", bench.runtime(),
                                                 {.policy = Policy::dynamic}));
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  Row row{of, "auto", static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC};
  row.of.bytes = 0;
  bench.add({row});
}

void observer_case(Bench& bench) {
  const Case of{"overhead", DType::u8, Memory::pinned, bench.settings().bytes, "observed-hist"};
  if (!bench.wants(of)) return;
  const auto problem = histogram_problem(bench, of);
  Runtime& runtime = bench.runtime();
  std::ofstream text("/dev/null");
  Stats stats({.sinks = {text_sink(text)}});
  Trace trace;
  // The differences are small, so they take many rounds to show.
  const std::vector runners{problem->runner("alone", runtime),
                            problem->runner("stats", runtime, {.observers = {&stats}}),
                            problem->runner("trace", runtime, {.observers = {&trace}})};
  // They take turns like runners, but each is a case of its own, run by auto.
  for (Row& row :
       measure(of, runners, {(bench.settings().full ? 60 : 30) * bench.settings().rounds})) {
    row.of.detail.append("/").append(std::exchange(row.runner, "auto"));
    bench.add({row});
  }
}

}  // namespace

void overhead_cases(Bench& bench) {
  empty_run_case(bench);
  idle_case(bench);
  observer_case(bench);
}

}  // namespace yoke::bench
