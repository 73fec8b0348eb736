// What one of Chai's benchmarks is written against. It is its algorithm, its reference and its
// flags, in a plugin::Instance; chai.cpp does the timing, the recording and the printing.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "yoke/plugin.hpp"

namespace yoke::chai {

/// What a benchmark's instance is made from: its flags, runtime and memory. It outlives the
/// instance.
class Setting {
 public:
  Setting(const plugin::Arguments& given, Runtime& on, Memory memory, std::stop_token interrupt,
          bool as_chai_places);

  /// Zeros, in the run's kind of memory. The time taken is what `Allocation` reports.
  template <class T>
  std::span<T> allocate(Extents shape) {
    return {static_cast<T*>(allocate_bytes(shape, sizeof(T))), shape.size()};
  }
  [[nodiscard]] double allocation_seconds() const { return allocation_seconds_; }

  /// Whether to read the input that -f names, with this ending. If the user named none and Chai's
  /// is absent, it says that seeded data stands in.
  [[nodiscard]] bool has_input(const std::string& ending = "");
  /// Whether to read the expected output that -c names. With no -c, Chai's own is read only if
  /// the input is Chai's file, `usual`.
  [[nodiscard]] bool has_expected(const std::string& usual, const std::string& ending = "");
  /// Throws Cancelled once the user has pressed Ctrl-C.
  void check_interrupt() const;

  /// `placement`, unless the user has left that to a policy.
  template <class T>
  [[nodiscard]] std::optional<T> as_in_chai(T placement) const {
    return as_chai_places_ ? std::optional(placement) : std::nullopt;
  }

  const plugin::Arguments& flags;
  Runtime& runtime;
  const std::stop_token stop;
  /// Logged once the data has loaded, so that a load that fails prints only its error.
  std::vector<std::string> warnings;

 private:
  void* allocate_bytes(Extents shape, std::size_t element_bytes);

  Memory memory_;
  bool as_chai_places_;
  std::vector<std::shared_ptr<void>> storage_;
  double allocation_seconds_ = 0;
};

/// Chai's defaults for the flags that all have. An empty one is a flag that this benchmark lacks.
struct Defaults {
  std::string i, g, t, w, r, a{};
};

/// How Chai divides the work.
enum class Sharing : std::uint8_t {
  tasks,        ///< By -a, or on demand where there is no such flag.
  whole_tasks,  ///< The same, with the CPU's count of tasks worked out in float.
  bins,         ///< The same for the bins, and never on demand.
  placed,       ///< Each round or stage has its side.
};

struct Benchmark {
  std::string name;
  std::string summary;
  Defaults defaults;
  Sharing sharing;
  /// Its own flags. One of the shared ones that shapes its data is listed here too, with no help.
  std::vector<plugin::Option> flags;
  std::function<std::unique_ptr<plugin::Instance>(Setting&)> make;
  bool square_blocks = false;  ///< -i is the side of a block.
  bool frames = false;         ///< -w and -r count frames, and one run has them all.
};

template <class Instance>
std::unique_ptr<plugin::Instance> make(Setting& setting) {
  return std::make_unique<Instance>(setting);
}

Benchmark bfs();
Benchmark bs();
Benchmark cedd();
Benchmark cedt();
Benchmark hsti();
Benchmark hsto();
Benchmark pad();
Benchmark rscd();
Benchmark rsct();
Benchmark sc();
Benchmark sssp();
Benchmark tq();
Benchmark tqh();
Benchmark trns();

}  // namespace yoke::chai
