// The workloads behind for_each and transform_reduce. Include <yoke/algorithm.hpp>, not this.
#pragma once

#include <concepts>
#include <span>
#include <type_traits>
#include <typeinfo>

// The templates differ with the compiler, so each gives them names of its own. Or the linker could
// put one's code in place of the other's.
#ifdef __CUDACC__
#ifndef __CUDACC_RELAXED_CONSTEXPR__
#error "<yoke/algorithm.hpp> needs nvcc's --extended-lambda and --expt-relaxed-constexpr"
#endif
#include "yoke/collective.cuh"
#include "yoke/kernel.cuh"
#define YOKE_LOOP_SIDES on_both_sides
#else
#define YOKE_LOOP_SIDES on_the_cpu
#endif

namespace yoke::detail {

/// An index range, cut into tasks.
struct LoopTasks {
  Range indices;
  std::uint64_t task_size;

  [[nodiscard]] YOKE_HD Range indices_of(Range tasks) const {
    const Range offsets = items_of(tasks, task_size, indices.size());
    return {indices.begin + offsets.begin, indices.begin + offsets.end};
  }
};

/// Throws InvalidArgument for a range that runs backwards or is too long to count.
LoopTasks cut_loop(Range indices, const LoopOptions& options);
Plan plan_loop(const char* name, const std::type_info& body, LoopTasks tasks,
               const LoopOptions& options);

/// A fold that may have had no term yet, which spares the caller an identity. Zero bytes are empty.
template <class T>
struct Fold {
  T value{};
  bool started = false;

  template <class Join>
  YOKE_HD void add(const Fold& more, const Join& join) {
    if (!more.started) return;
    value = started ? static_cast<T>(join(value, more.value)) : more.value;
    started = true;
  }
};

inline namespace YOKE_LOOP_SIDES {

#ifdef __CUDACC__
template <class Body>
struct ForEachKernel {
  LoopTasks tasks;
  Body body;

  __device__ void operator()(Block& block) const {
    const Range mine = tasks.indices_of({block.task(), block.task() + 1});
    for (std::uint64_t i = threadIdx.x; i < mine.size(); i += blockDim.x) body(mine.begin + i);
  }
};

template <class T, class Join, class Transform>
struct TransformReduceKernel {
  LoopTasks tasks;
  Fold<T>* task_folds;
  Join join;
  Transform transform;

  __device__ void operator()(Block& block) const {
    const Range mine = tasks.indices_of({block.task(), block.task() + 1});
    Fold<T> fold;
    for (std::uint64_t i = threadIdx.x; i < mine.size(); i += blockDim.x) {
      fold.add({static_cast<T>(transform(mine.begin + i)), true}, join);
    }
    fold = block_reduce(fold, [this](Fold<T> left, const Fold<T>& right) {
      left.add(right, join);
      return left;
    });
    if (threadIdx.x == 0) task_folds[block.task()] = fold;
  }
};
#endif

template <class Body>
class ForEach {
  static_assert(std::invocable<const Body&, std::uint64_t>,
                "yoke::for_each needs a body that takes a std::uint64_t and is not mutable");

 public:
  ForEach(Range indices, Body body, const LoopOptions& options)
      : tasks_(cut_loop(indices, options)),
        plan_(plan_loop("for_each", typeid(Body), tasks_, options)),
        body_(std::move(body)) {}

  [[nodiscard]] Plan plan() const { return plan_; }

  void cpu(const Claim& claim) const {
    for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end && !claim.cancelled();
         ++task) {
      const Range mine = tasks_.indices_of({task, task + 1});
      for (std::uint64_t i = mine.begin; i < mine.end; ++i) body_(i);
    }
  }

#ifdef __CUDACC__
  Kernel gpu(GpuContext& /*gpu*/) const { return kernel(ForEachKernel<Body>{tasks_, body_}); }
#else
  /// Never defined. Where there is no CUDA at all, it lets an emulated GPU take part.
  Kernel gpu(GpuContext& gpu)
    requires(!built_with_cuda);
#endif

 private:
  LoopTasks tasks_;
  Plan plan_;
  Body body_;
};

template <class T, class Join, class Transform>
class TransformReduce {
  static_assert(
      std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T>,
      "yoke::transform_reduce needs a value that is trivially copyable and has a default");
  static_assert(std::invocable<const Join&, T, T>,
                "yoke::transform_reduce needs a join of two values, before the transform");
  static_assert(std::invocable<const Transform&, std::uint64_t>,
                "yoke::transform_reduce needs a transform that takes a std::uint64_t");

 public:
  TransformReduce(Range indices, T init, Join join, Transform transform, const LoopOptions& options)
      : tasks_(cut_loop(indices, options)),
        plan_(plan_loop("transform_reduce", typeid(Transform), tasks_, options)),
        total_{init, true},
        join_(std::move(join)),
        transform_(std::move(transform)) {}

  [[nodiscard]] T result() const { return total_.value; }

  [[nodiscard]] Plan plan() const { return plan_; }
  static Fold<T> make_state(Side /*side*/) { return {}; }
  void merge(const Fold<T>& fold) { total_.add(fold, join_); }

  // A fold for each task keeps a float sum's terms from falling far below its running total.
  void cpu(const Claim& claim, Fold<T>& fold) const {
    for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end && !claim.cancelled();
         ++task) {
      const Range mine = tasks_.indices_of({task, task + 1});
      T value = static_cast<T>(transform_(mine.begin));
      for (std::uint64_t i = mine.begin + 1; i < mine.end; ++i) {
        value = static_cast<T>(join_(value, static_cast<T>(transform_(i))));
      }
      fold.add({value, true}, join_);
    }
  }

#ifdef __CUDACC__
  Kernel gpu(GpuContext& gpu) {
    const DeviceSpan<Fold<T>> task_folds = gpu.zeroed<Fold<T>>(plan_.tasks);
    gpu.collect(task_folds, [this](std::span<const Fold<T>> folds) {
      for (const Fold<T>& fold : folds) merge(fold);
    });
    return kernel(
        TransformReduceKernel<T, Join, Transform>{tasks_, task_folds.data(), join_, transform_});
  }
#else
  Kernel gpu(GpuContext& gpu)
    requires(!built_with_cuda);
#endif

 private:
  LoopTasks tasks_;
  Plan plan_;
  Fold<T> total_;
  Join join_;
  Transform transform_;
};

}  // namespace YOKE_LOOP_SIDES
}  // namespace yoke::detail
