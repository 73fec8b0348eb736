// Auto across sizes and under load: is it ever the wrong choice, and does its time follow the size?
#include <thread>

#include "bench/bench.hpp"
#include "bench/cpu_peers.hpp"

namespace yoke::bench {
namespace {

struct Swept {
  const char* workload;
  DType dtype;
  Job (*make)(Bench&, const Case&);
  const char* runner = "auto";
};

constexpr std::array swept{Swept{"hist", DType::u8, histogram_job},
                           Swept{"pad", DType::f64, pad_job}, Swept{"reduce", DType::f32, sum_job}};

/// Threads that repeat some work from a set time after start() until stop().
class Load {
 public:
  Load(unsigned threads, std::function<void()> work) : threads_(threads), work_(std::move(work)) {}

  void start(std::chrono::duration<double> delay) {
    const auto from = Clock::now() + delay;
    for (unsigned each = 0; each < threads_; ++each) {
      running_.emplace_back([this, from](const std::stop_token& stop) {
        std::this_thread::sleep_until(from);
        while (!stop.stop_requested()) work_();
      });
    }
  }

  void stop() {
    for (std::jthread& thread : running_) thread.request_stop();
    running_.clear();
  }

 private:
  unsigned threads_;
  std::function<void()> work_;
  std::vector<std::jthread> running_;
};

/// The load sets in when an undisturbed run would be half done.
void run_under(Load& load, Bench& bench, const Case& of, const Job& job) {
  const Runner undisturbed = job.runner("dynamic", bench.runtime(), {.policy = Policy::dynamic});
  time_once(undisturbed);
  const std::chrono::duration<double> half(time_once(undisturbed) / 2);
  const Job disturbed{job.run,
                      [&] {
                        job.prepare();
                        load.start(half);
                      },
                      [&] {
                        load.stop();
                        return job.check();
                      }};
  std::vector<Runner> runners = bench.policies(of, disturbed);
  bench.add_best_static(runners, disturbed);
  // The static split has been chosen for this load. Auto comes to each run from one without it.
  runners.front().prepare = [&] {
    time_once(job.runner("auto", bench.runtime()));
    disturbed.prepare();
  };
  // A run ends zero, one or two time slices late, so the median of a few turns is a matter of luck.
  bench.run(of, runners, /*least_seconds=*/4.5);
}

}  // namespace

void sweep_cases(Bench& bench) {
  const std::uint64_t scale = bench.settings().bytes;
  std::vector<std::uint64_t> sizes{64 << 10, 1 << 20, 16 << 20};
  std::erase_if(sizes, [&](std::uint64_t bytes) { return bytes >= scale / 8; });
  sizes.insert(sizes.end(), {scale / 8, scale / 8 * 10});
  if (bench.settings().full) sizes.push_back(scale * 4);

  for (const Swept& each : swept) {
    for (const Memory memory : {Memory::pinned, Memory::pageable}) {
      for (const std::uint64_t bytes : sizes) {
        for (const unsigned threads : {4U, 16U}) {
          const Case of =
              make_case(each.workload, each.dtype, memory, bytes,
                        "sweep/" + size_text(bytes) + "/" + std::to_string(threads) + "-threads");
          if (!bench.wants(of)) continue;
          const Job job = each.make(bench, of);
          std::vector<Runner> runners = bench.policies(of, job, threads);
          bench.add_best_static(runners, job, threads);
          bench.run(of, runners, /*least_seconds=*/0.5);
        }
      }
    }
  }
}

void scaling_cases(Bench& bench) {
  const std::uint64_t scale = bench.settings().bytes;
  std::vector jobs(swept.begin(), swept.end());
  jobs.push_back({"limit", DType::u64, rewrite_job, "limit:cpu-rewrite"});
  for (const Swept& each : jobs) {
    for (const Memory memory : {Memory::pinned, Memory::pageable}) {
      const auto sized = [&](std::uint64_t bytes) {
        return make_case(each.workload, each.dtype, memory, bytes, "scaling/" + size_text(bytes));
      };
      // The larger comes first, so that the smaller is the start of the same memory.
      const std::array cases{sized(scale / 8 * 10), sized(scale / 8)};
      if (!bench.wants(cases[0]) && !bench.wants(cases[1])) continue;
      const std::span other_data(static_cast<const float*>(bench.output(scale)),
                                 scale / sizeof(float));
      std::vector<Runner> runners;
      for (const Case& of : cases) {
        Runner& runner =
            runners.emplace_back(each.make(bench, of).runner(each.runner, bench.runtime()));
        // Otherwise the smaller would be read from the CPU's cache.
        runner.prepare = [other_data, prepare = runner.prepare] {
          prepare();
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
  Load on_cpu(bench.runtime().threads(),
              [&] { [[maybe_unused]] const volatile double sum = vector_sum(in_cache); });
  const Buffer<std::byte> traffic(bench.runtime(), 8 << 20);
  Load on_link(1, [&] { gpu->copy_in(bytes_of(traffic)); });

  for (const Swept& each : swept) {
    for (const auto& [load, side] :
         {std::pair{&on_cpu, "load/cpu"}, std::pair{&on_link, "load/link"}}) {
      const Case of =
          make_case(each.workload, each.dtype, Memory::pinned, bench.settings().bytes, side);
      if (bench.wants(of)) run_under(*load, bench, of, each.make(bench, of));
    }
  }
}

}  // namespace yoke::bench
