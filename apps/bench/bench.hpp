// What the cases share: the settings, the runtimes, the memory, and the rows so far.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "bench/gpu_peers.hpp"
#include "bench/measure.hpp"
#include "bench/pattern.hpp"
#include "yoke/yoke.hpp"

namespace yoke::bench {

struct Settings {
  /// A case runs if its name contains one of these, or if there are none.
  std::vector<std::string> filters;
  std::uint64_t bytes = std::uint64_t{2} << 30;
  unsigned rounds = 5;
  double close_race_seconds = 5;
  bool full = false;
  /// In a process that only times a /first-call case's runner, that runner's name.
  std::string first_call;
  /// Once it is true, no further case is wanted.
  std::function<bool()> stopped = [] { return false; };
};

/// A job done by yoke, under any options.
struct Job {
  std::function<void(Runtime&, const RunOptions&)> run;
  std::function<void()> prepare;
  std::function<bool()> check;

  [[nodiscard]] Runner runner(std::string name, Runtime& runtime,
                              const RunOptions& options = {}) const;
};

class Bench {
 public:
  Bench(Settings settings, std::function<void(const std::vector<Row>&)> on_case);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  /// Null if there is no GPU.
  [[nodiscard]] GpuPeers* gpu() const { return gpu_.get(); }
  /// Made for the case in hand, so it has learned nothing. 0 for a thread on each core.
  Runtime& runtime(unsigned threads = 0);

  /// Whether the case passes the filters and can be run on this machine. It ends the case before.
  [[nodiscard]] bool wants(const Case& of);
  /// The pattern in the case's memory. It replaces the data of the case before.
  MutableView data(const Case& of, const Pattern& pattern);
  /// Pinned memory apart from that, for results.
  void* output(std::uint64_t bytes);

  /// auto, and for host memory also cpu and gpu.
  std::vector<Runner> policies(const Case& of, const Job& job, unsigned threads = 0);
  /// Adds the best static split to what policies() gave, if there is a GPU.
  void add_best_static(std::vector<Runner>& runners, const Job& job, unsigned threads = 0);

  void run(const Case& of, const std::vector<Runner>& runners,
           double least_seconds = usual_case_seconds);
  void add(const std::vector<Row>& rows) { on_case_(rows); }

 private:
  Settings settings_;
  std::function<void(const std::vector<Row>&)> on_case_;
  Runtime owner_;  ///< Of the memory.
  std::map<unsigned, Runtime> runtimes_;
  std::unique_ptr<GpuPeers> gpu_;
  Buffer<std::byte> pinned_;
  Buffer<std::byte> output_;
  /// Not a vector, which would have one thread touch every page.
  std::unique_ptr<void, void (*)(void*)> pageable_{nullptr, ::operator delete };
  std::uint64_t pageable_bytes_ = 0;
  std::optional<DeviceBuffer<std::byte>> device_;
};

/// A case named WORKLOAD/DTYPE/MEMORY/DETAIL.
Case make_case(const std::string& workload, DType dtype, Memory memory, std::uint64_t bytes,
               const std::string& detail);
/// One named WORKLOAD/DTYPE/array/DETAIL.
Case make_array_case(const std::string& workload, DType dtype, std::uint64_t bytes,
                     const std::string& detail);

/// Such as "16MiB".
std::string size_text(std::uint64_t bytes);

// The jobs, which the groups of cases below share. Each puts its data in place.
Job histogram_job(Bench& bench, const Case& of);
Job pad_job(Bench& bench, const Case& of);
Job sum_job(Bench& bench, const Case& of);
/// Of three square matrices, which fill the case's bytes.
Job matmul_job(Bench& bench, const Case& of);
/// No job of yoke's: a bare loop that reads and writes each word once.
Job rewrite_job(Bench& bench, const Case& of);

/// Reads pinned data as fast as the CPU and, if there is one, the GPU can together.
Runner host_read_limit(Bench& bench, Bytes data);

void limit_cases(Bench& bench);
void histogram_cases(Bench& bench);
void pad_cases(Bench& bench);
void reduce_cases(Bench& bench);
void matmul_cases(Bench& bench);
void array_cases(Bench& bench);
void overhead_cases(Bench& bench);
void sweep_cases(Bench& bench);
void scaling_cases(Bench& bench);
void load_cases(Bench& bench);
void first_call_cases(Bench& bench);
void process_cases(Bench& bench);

}  // namespace yoke::bench
