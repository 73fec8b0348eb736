// A workload with its type erased. Include <yoke/workload.hpp>, not this.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

namespace yoke::detail {

/// Ends an object that one thread writes, so that the next never shares a cache line with it.
/// alignas would do, but makes each allocation many times slower.
struct CacheLineGap {
  std::array<char, 64> unused;
};

/// The CPU body together with one worker's state.
class CpuBody {
 public:
  virtual ~CpuBody() = default;
  virtual void run(const Claim& claim) = 0;
  virtual void merge() {}
};

/// Each side's claims begin and end at multiples of these numbers of tasks.
struct Grain {
  std::uint64_t cpu = 1;
  std::uint64_t gpu = 1;  ///< A multiple of the CPU's, and the plan's tasks are a multiple of this.
};

/// For a job whose tasks need the rows of the tasks before them, back to the start of their grain.
/// A GPU runs such tasks one at a time, in order, and keeps no Array. A task's own rows come to it
/// for that task, and stay until they leave.
struct Slide {
  /// The rows of a use that no later task needs. The task needs none before them.
  std::function<Range(std::size_t use, std::uint64_t task)> leaving{};
  /// The most rows of a use that `lease_slots` consecutive tasks need.
  std::uint64_t most_rows = 0;
};

class AnyWorkload {
 public:
  virtual ~AnyWorkload() = default;
  [[nodiscard]] virtual Plan plan() const = 0;
  [[nodiscard]] virtual bool has_cpu_body() const = 0;
  /// An emulated GPU runs the CPU body, so a workload may have a body for that and for no real one.
  [[nodiscard]] virtual bool has_gpu_body(bool emulated) const = 0;
  virtual void before_run() = 0;
  virtual std::unique_ptr<CpuBody> cpu_body(Side side) = 0;
  virtual GpuBody gpu_body(GpuContext& gpu) = 0;
  /// The place among the runtime's devices of the one GPU that may take part, if it is not any.
  [[nodiscard]] virtual std::optional<unsigned> only_gpu() const { return std::nullopt; }
  /// Whether a run that needs a GPU throws GpuHeld, with no task run, rather than wait for one.
  [[nodiscard]] virtual bool gives_way() const { return false; }
  [[nodiscard]] virtual const Slide* slide() const { return nullptr; }
  [[nodiscard]] virtual Grain grain() const { return {}; }
};

template <class W>
class PlainBody final : public CpuBody {
 public:
  explicit PlainBody(W& workload) : workload_(workload) {}
  void run(const Claim& claim) override { workload_.cpu(claim); }

 private:
  W& workload_;
};

template <class W>
class StatefulBody final : public CpuBody {
 public:
  StatefulBody(W& workload, Side side) : workload_(workload), state_(workload.make_state(side)) {}
  void run(const Claim& claim) override { workload_.cpu(claim, state_); }
  void merge() override { workload_.merge(state_); }

 private:
  W& workload_;
  StateOf<W> state_;
  CacheLineGap gap_;
};

template <class W>
class WorkloadOf final : public AnyWorkload {
 public:
  explicit WorkloadOf(W& workload) : workload_(workload) {}

  [[nodiscard]] Plan plan() const override {
    Plan plan = workload_.plan();
    if constexpr (HasGpuBody<W>) {
      using Body = decltype(std::declval<W&>().gpu(std::declval<GpuContext&>()));
      if (!std::is_same_v<Body, Kernel> && !std::is_same_v<Body, GpuBody>) {
        plan.per_lease_only = true;
      }
    }
    return plan;
  }

  [[nodiscard]] bool has_cpu_body() const override {
    return HasPlainCpuBody<W> || HasStatefulCpuBody<W>;
  }
  [[nodiscard]] bool has_gpu_body(bool /*emulated*/) const override { return HasGpuBody<W>; }

  void before_run() override {
    if constexpr (HasBeforeRun<W>) workload_.before_run();
  }

  std::unique_ptr<CpuBody> cpu_body([[maybe_unused]] Side side) override {
    if constexpr (HasStatefulCpuBody<W>) {
      return std::make_unique<StatefulBody<W>>(workload_, side);
    } else if constexpr (HasPlainCpuBody<W>) {
      return std::make_unique<PlainBody<W>>(workload_);
    } else {
      throw Unsupported("the workload has no CPU body");
    }
  }

  GpuBody gpu_body([[maybe_unused]] GpuContext& gpu) override {
    if constexpr (built_with_cuda && HasGpuBody<W>) {
      return workload_.gpu(gpu);
    } else {
      throw Unsupported("the workload has no GPU body in this build");
    }
  }

 private:
  W& workload_;
};

template <class W>
concept NamesCpu = requires { &W::cpu; };
template <class W>
concept NamesGpu = requires { &W::gpu; };
template <class W>
concept NamesBeforeRun = requires { &W::before_run; };

// A body with the wrong signature would otherwise be ignored, and its side left idle.
template <class W>
std::shared_ptr<AnyWorkload> erase_type(W& workload) {
  static_assert(HasPlan<W>, "a yoke workload needs `yoke::Plan plan() const`");
  static_assert(!NamesCpu<W> || HasPlainCpuBody<W> || HasStatefulCpuBody<W>,
                "a yoke workload's CPU body is `void cpu(const yoke::Claim&)`, or `void cpu(const "
                "yoke::Claim&, State&)` with `State make_state(yoke::Side)` and `void "
                "merge(State&)`");
  static_assert(!NamesGpu<W> || HasGpuBody<W>,
                "a yoke workload's GPU body is `gpu(yoke::GpuContext&)`, which returns a "
                "yoke::Kernel or a yoke::LeaseBody");
  static_assert(
      !NamesBeforeRun<W> || HasBeforeRun<W>,
      "a yoke workload's `before_run` takes no arguments, and is const if the workload is");
  static_assert(!HasPlan<W> || NamesCpu<W> || NamesGpu<W> || Workload<W>,
                "a yoke workload needs a body: `cpu`, `gpu` or both");
  if constexpr (Workload<W>) {
    return std::make_shared<WorkloadOf<W>>(workload);
  } else {
    return nullptr;
  }
}

}  // namespace yoke::detail
