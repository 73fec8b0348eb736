// Auto across sizes and under load: is it ever the wrong choice, and does its time follow the size?
#include <fmt/format.h>

#include <thread>

#include "bench/bench.hpp"
#include "bench/cpu_peers.hpp"

namespace yoke::bench {
namespace {

struct SweptWorkload {
  const char* name;
  DType dtype;
  MakeProblem* make;
  const char* runner = "auto";
};

constexpr std::array<SweptWorkload, 3> swept{{{"hist", DType::u8, histogram_problem},
                                              {"pad", DType::f64, pad_problem},
                                              {"reduce", DType::f32, sum_problem}}};

/// No call of yoke's: a bare loop that reads and writes each word once.
struct RewriteProblem final : Problem {
  static std::unique_ptr<Problem> make(Bench& bench, const Case& of) {
    auto made = std::make_unique<RewriteProblem>();
    made->words = bench.data(of).as<std::uint64_t>();
    return made;
  }
  Choice run(Runtime& /*runtime*/, const RunOptions& /*options*/) override {
    in_parallel(words.size(), 1 << 15, [this](std::uint64_t begin, std::uint64_t end) {
      for (std::uint64_t& word : words.subspan(begin, end - begin)) word = ~word;
    });
    return Choice::cpu;
  }

  std::span<std::uint64_t> words;
};

/// The policies and, if there is a GPU, the best static split. The search for that starts from the
/// split that the two sides' own times suggest, and walks downhill.
std::vector<Runner> with_best_static(Bench& bench, const Case& of, Problem& problem,
                                     unsigned threads = 0) {
  std::vector<Runner> runners = bench.policies(of, problem, threads);
  if (bench.gpu() == nullptr) return runners;
  const auto split = [&](double alpha) {
    return problem.runner("static-best", bench.runtime(threads),
                          {.policy = Policy::static_split, .alpha = alpha});
  };
  const auto best_of_two = [](const Runner& one) {
    return std::min(time_once(one), time_once(one));
  };
  constexpr double step = 0.05;
  const double cpu = best_of_two(runners.at(1));
  const double gpu = best_of_two(runners.at(2));
  double alpha = std::clamp(gpu / (cpu + gpu), step, 1 - step);
  double best = best_of_two(split(alpha));
  for (const double direction : {-step, step}) {
    if (best > far_behind * std::min(cpu, gpu)) break;
    const double start = alpha;
    while (alpha + direction > 0 && alpha + direction < 1) {
      const double seconds = best_of_two(split(alpha + direction));
      if (seconds >= best) break;
      best = seconds;
      alpha += direction;
    }
    if (alpha != start) break;
  }
  runners.push_back(split(alpha));
  return runners;
}

/// Threads that each repeat `work`.
struct BackgroundLoad {
  const char* name;
  unsigned threads;
  std::function<void()> work;
};

/// A problem with a load that sets in `delay` after each run is prepared, and ends at its check.
/// Every run follows the same undisturbed one, since the scheduler remembers which threads ran.
class LoadedProblem final : public Problem {
 public:
  LoadedProblem(Problem& problem, Runner before, const BackgroundLoad& load,
                std::chrono::duration<double> delay)
      : problem_(problem), before_(std::move(before)), load_(load), delay_(delay) {}

  Choice run(Runtime& runtime, const RunOptions& options) override {
    return problem_.run(runtime, options);
  }

  void prepare() override {
    time_once(before_);
    problem_.prepare();
    const auto from = Clock::now() + delay_;
    while (threads_.size() < load_.threads) {
      threads_.emplace_back([this, from](const std::stop_token& stop) {
        std::this_thread::sleep_until(from);
        while (!stop.stop_requested()) load_.work();
      });
    }
  }

  bool check() override {
    for (std::jthread& thread : threads_) thread.request_stop();
    threads_.clear();
    return problem_.check();
  }

 private:
  Problem& problem_;
  Runner before_;
  const BackgroundLoad& load_;
  std::chrono::duration<double> delay_;
  std::vector<std::jthread> threads_;
};

/// The load sets in when an undisturbed run would be half done.
void run_under(const BackgroundLoad& load, Bench& bench, const Case& of, Problem& problem) {
  const Runner undisturbed =
      problem.runner("dynamic", bench.runtime(), {.policy = Policy::dynamic});
  time_once(undisturbed);
  LoadedProblem loaded(problem, problem.runner("auto", bench.runtime()), load,
                       std::chrono::duration<double>(time_once(undisturbed) / 2));
  // A run ends zero, one or two time slices late, so the median of a few turns is a matter of luck.
  bench.run(of, with_best_static(bench, of, loaded), /*least_seconds=*/4.5);
}

}  // namespace

void sweep_cases(Bench& bench) {
  const std::uint64_t scale = bench.settings().bytes;
  std::vector<std::uint64_t> sizes{64 << 10, 1 << 20, 16 << 20};
  std::erase_if(sizes, [&](std::uint64_t bytes) { return bytes >= scale / 8; });
  sizes.insert(sizes.end(), {scale / 8, scale / 8 * 10});
  if (bench.settings().full) sizes.push_back(scale * 4);

  for (const SweptWorkload& each : swept) {
    for (const Memory memory : {Memory::pinned, Memory::pageable}) {
      for (const std::uint64_t bytes : sizes) {
        for (const unsigned threads : {4U, 16U}) {
          const Case of{each.name, each.dtype, memory, bytes,
                        fmt::format("sweep/{}/{}-threads", size_text(bytes), threads)};
          if (!bench.wants(of)) continue;
          const auto problem = each.make(bench, of);
          bench.run(of, with_best_static(bench, of, *problem, threads), /*least_seconds=*/0.5);
        }
      }
    }
  }
}

void scaling_cases(Bench& bench) {
  const std::uint64_t scale = bench.settings().bytes;
  std::vector workloads(swept.begin(), swept.end());
  workloads.push_back({"limit", DType::u64, RewriteProblem::make, "limit:cpu-rewrite"});
  for (const SweptWorkload& each : workloads) {
    for (const Memory memory : {Memory::pinned, Memory::pageable}) {
      const auto sized = [&](std::uint64_t bytes) {
        return Case{each.name, each.dtype, memory, bytes, "scaling/" + size_text(bytes)};
      };
      // The larger comes first, so that the smaller is the start of the same memory.
      const std::array cases{sized(scale / 8 * 10), sized(scale / 8)};
      if (!bench.wants(cases[0]) && !bench.wants(cases[1])) continue;
      const std::span other_data(static_cast<const float*>(bench.output(scale)),
                                 scale / sizeof(float));
      const std::array problems{each.make(bench, cases[0]), each.make(bench, cases[1])};
      std::vector<Runner> runners;
      for (const auto& problem : problems) {
        Runner& runner = runners.emplace_back(problem->runner(each.runner, bench.runtime()));
        // Otherwise the smaller would be read from the CPU's cache.
        runner.prepare = [other_data, &problem] {
          problem->prepare();
          [[maybe_unused]] const volatile double sum = tbb_sum(other_data);
        };
      }
      std::vector<Row> rows = measure(cases[0], runners, {2 * bench.settings().rounds + 1});
      rows[1].of = cases[1];
      for (const Row& row : rows) bench.add({row});
    }
  }
}

void load_cases(Bench& bench) {
  GpuPeers* const gpu = bench.gpu();
  if (gpu == nullptr) return;
  // A busy thread for each core takes half the CPU, and a stream of copies half the link.
  const std::vector<float> in_cache(1 << 12, 1);
  const Buffer<std::byte> traffic(bench.runtime(), 8 << 20);
  const std::array<BackgroundLoad, 2> loads{
      {{"load/cpu", bench.runtime().threads(),
        [&] { [[maybe_unused]] const volatile double sum = vector_sum(in_cache); }},
       {"load/link", 1, [&] { gpu->copy_in(bytes_of(traffic)); }}}};

  for (const SweptWorkload& each : swept) {
    for (const BackgroundLoad& load : loads) {
      const Case of{each.name, each.dtype, Memory::pinned, bench.settings().bytes, load.name};
      if (bench.wants(of)) run_under(load, bench, of, *each.make(bench, of));
    }
  }
}

}  // namespace yoke::bench
