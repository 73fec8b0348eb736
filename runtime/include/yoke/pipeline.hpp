// A few stages over a stream of items, with the CPU on one batch while the GPU is on another.
// docs/pipelines.md is the guide.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "yoke/yoke.hpp"

namespace yoke {

namespace detail {
class PipelineRun;
/// The most batches that are under way at once.
inline constexpr unsigned pipe_depth = 3;
}  // namespace detail

/// What one stage hands to later ones: an Array of this shape for each batch that is under way,
/// which starts as zeros. If it has a row for each item of a batch, a short batch has fewer rows.
/// One pipeline uses it at a time.
template <class T>
class Pipe {
 public:
  Pipe(Runtime& runtime, Extents shape) : shape_(shape) {
    for (Array<T>& slot : slots_) slot = Array<T>(runtime, shape);
  }

 private:
  friend class Batch;
  Extents shape_;
  std::array<Array<T>, detail::pipe_depth> slots_;
};

/// What a stage is handed. It is good until the stage returns.
class Batch {
 public:
  [[nodiscard]] Range items() const { return items_; }

  /// This batch's Array of a pipe, whose row 0 belongs to its first item. Only one stage may have
  /// it as output, and only then can it be an input. Anything else is an InvalidArgument.
  template <class T>
  [[nodiscard]] Array<T>& output(Pipe<T>& pipe) const {
    Array<T>& array = pipe.slots_.at(slot_);
    open_output(&pipe, pipe.shape_, array.memory_);
    return array;
  }
  template <class T>
  [[nodiscard]] const Array<T>& input(const Pipe<T>& pipe) const {
    open_input(&pipe);
    return pipe.slots_.at(slot_);
  }

  /// Runs a loop() or any other workload on the stage's side, and returns when it has ended.
  void run(const WorkloadRef& workload) const;

 private:
  friend class detail::PipelineRun;
  Batch(detail::PipelineRun& run, std::size_t stage, unsigned slot, Range items)
      : run_(&run), stage_(stage), slot_(slot), items_(items) {}
  void open_output(const void* pipe, Extents shape, detail::ArrayMemory& array) const;
  void open_input(const void* pipe) const;

  detail::PipelineRun* run_;
  std::size_t stage_;
  unsigned slot_;
  Range items_;
};

struct Stage {
  /// Called on the host for each batch in order, once the stages before it have had that batch.
  std::function<void(const Batch& batch)> body;
  /// Without one, its runs follow the pipeline's policy. Policy::cpu and Policy::gpu overrule it,
  /// and where there is no GPU the CPU stands in.
  std::optional<Side> side{};
};

/// A workload that takes `items` through the stages, `batch_size` at a time. A stage that gets
/// three batches ahead of the last one waits.
WorkloadRef pipeline(std::uint64_t items, std::uint64_t batch_size, std::vector<Stage> stages,
                     std::string name = "pipeline");

}  // namespace yoke
