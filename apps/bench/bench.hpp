// What the cases share: the settings, the runtimes, the memory, and the rows so far.
#pragma once

#include <atomic>
#include <cstdio>
#include <map>
#include <memory>
#include <optional>

#include "bench/gpu_peers.hpp"
#include "bench/measure.hpp"
#include "bench/parallel.hpp"
#include "bench/pattern.hpp"
#include "yoke/yoke.hpp"

namespace yoke::bench {

struct Settings {
  /// A case runs if its name contains one of these, or if there are none.
  std::vector<std::string> filters;
  std::uint64_t bytes = std::uint64_t{2} << 30;
  unsigned rounds = 5;
  double close_race_seconds = 3;
  bool full = false;
  /// In a process that only times a /first-call case's runner, that runner's name.
  std::string first_call;
  bool json = false;
  std::optional<std::string> svg;
};

/// Set by a signal. No further case is then wanted.
inline std::atomic<bool> interrupted{false};

/// A case's data, yoke's call on it, and the check of the result. Its runners refer to it.
class Problem {
 public:
  virtual ~Problem() = default;
  virtual Choice run(Runtime& runtime, const RunOptions& options) = 0;
  // As in Runner.
  virtual void prepare() {}
  virtual bool check() { return true; }

  Runner runner(std::string name, Runtime& runtime, const RunOptions& options = {});
  /// Other code that leaves its result in the same place.
  Runner peer(std::string name, std::function<void()> call);

 private:
  Choice chosen_ = Choice::cpu;  ///< In the latest run.
};

class Bench {
 public:
  explicit Bench(Settings settings);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  /// Where the rows are printed as they come.
  [[nodiscard]] std::FILE* table() const { return settings_.json ? stderr : stdout; }
  /// Null if there is no GPU.
  [[nodiscard]] GpuPeers* gpu() const { return gpu_.get(); }
  /// A new runtime for each case, so that `auto` starts with no timings. 0 is a thread a core.
  Runtime& runtime(unsigned threads = 0);

  /// Whether the case passes the filters and can run on this machine. It also destroys the
  /// previous case's runtimes.
  [[nodiscard]] bool wants(const Case& of);
  /// The pattern in the case's memory. It replaces the data of the case before.
  MutableView data(const Case& of, const Pattern& pattern);
  MutableView data(const Case& of) { return data(of, Pattern(of.dtype)); }
  /// Pinned memory apart from that, for results.
  void* output(std::uint64_t bytes);

  /// auto, and for host memory also cpu and gpu.
  std::vector<Runner> policies(const Case& of, Problem& problem, unsigned threads = 0);

  void run(const Case& of, std::vector<Runner> runners, double least_seconds = usual_case_seconds);
  void add(const std::vector<Row>& rows);

 private:
  Settings settings_;
  std::vector<Row> rows_;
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

/// Such as "16MiB".
std::string size_text(std::uint64_t bytes);

/// Puts a case's data in place. The groups of cases below share these.
using MakeProblem = std::unique_ptr<Problem>(Bench& bench, const Case& of);
MakeProblem histogram_problem, pad_problem, sum_problem;
/// Of three square matrices, which fill the case's bytes.
MakeProblem matmul_problem;

/// Reads pinned data as fast as the CPU and, if there is one, the GPU can together.
Runner host_read_limit(Bench& bench, Bytes data);

void limit_cases(Bench& bench);
void histogram_cases(Bench& bench);
void pad_cases(Bench& bench);
void reduce_cases(Bench& bench);
void matmul_cases(Bench& bench);
void array_cases(Bench& bench);
void chain_cases(Bench& bench);
void overhead_cases(Bench& bench);
void sweep_cases(Bench& bench);
void scaling_cases(Bench& bench);
void load_cases(Bench& bench);
void first_call_cases(Bench& bench);
void process_cases(Bench& bench);

}  // namespace yoke::bench
