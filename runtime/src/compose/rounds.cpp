// Runs one round after another, each on the sides that the policy gives it.
#include "yoke/rounds.hpp"

#include <spdlog/logger.h>

#include <algorithm>

#include "base/seconds.hpp"
#include "compose/round_state.hpp"
#include "schedule/round_model.hpp"
#include "transfer/operand.hpp"

namespace yoke::detail {
namespace {

/// The next round, as a plain workload.
class Round final : public AnyWorkload {
 public:
  Round(std::unique_ptr<RoundCode> code, std::size_t item_bytes, std::span<const LoopUse> uses,
        const RoundsOptions& options)
      : state(item_bytes, uses), code_(std::move(code)), task_size_(options.task_size) {
    const LoopPlan loop(typeid(RoundCode), std::array{Range{}}, uses, 0, {});
    common = {.name = options.name,
              .task_bytes = task_size_ * item_bytes,
              .per_lease_only = true,
              .uses = loop.plan.uses};
    for (std::size_t use = 0; use < uses.size(); ++use) {
      Binding& binding = bindings_.emplace_back(loop.binding(use, {}));
      if (const auto* target = std::get_if<CombineTarget>(&uses[use])) binding.rule = target->rule;
    }
  }

  [[nodiscard]] std::uint64_t tasks() const { return task_count(state.items(), task_size_); }

  [[nodiscard]] Plan plan() const override {
    Plan made = common;
    made.tasks = made.max_lease = tasks();
    made.bytes = state.items() * (made.task_bytes / task_size_);
    return made;
  }
  [[nodiscard]] bool has_cpu_body() const override { return true; }
  [[nodiscard]] bool has_gpu_body() const override { return code_->suits_gpu(); }
  [[nodiscard]] std::optional<unsigned> only_gpu() const override { return state.gpu(); }
  [[nodiscard]] bool gives_way() const override { return chose_gpu; }
  void before_run() override {}

  std::unique_ptr<CpuBody> cpu_body(Side side) override {
    return std::make_unique<Body>(*this, side);
  }

  GpuBody gpu_body(GpuContext& gpu) override {
    const unsigned threads = gpu.options().block_threads != 0 ? gpu.options().block_threads : 128;
    const unsigned most_blocks = gpu.options().blocks != 0 ? gpu.options().blocks : max_blocks;
    return [=, this](const Lease& lease) {
      const RoundPart part = part_for(Side::gpu, lease.tasks, lease);
      const std::uint64_t blocks =
          std::min<std::uint64_t>(task_count(part.places.size(), threads), most_blocks);
      code_->launch(part, bindings_, static_cast<unsigned>(blocks), threads, lease.stream);
    };
  }

  RoundState state;
  Plan common;  ///< What the plans of all the rounds have.
  bool chose_gpu = false;

 private:
  class Body final : public CpuBody {
   public:
    Body(Round& round, Side side) : round_(round), side_(side) {}

    void run(const Claim& claim) override {
      for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end && !claim.cancelled();
           ++task) {
        RoundPart part = round_.part_for(side_, {task, task + 1}, claim);
        if (side_ == Side::cpu) part.queue.own = &pushed_;
        round_.code_->run(part, round_.bindings_);
      }
    }
    void merge() override { round_.state.take(pushed_); }

   private:
    Round& round_;
    Side side_;
    OwnQueue pushed_;
    [[maybe_unused]] CacheLineGap gap_{};
  };

  template <class ClaimOrLease>
  [[nodiscard]] RoundPart part_for(Side side, Range some, const ClaimOrLease& arrays) const {
    RoundPart part = state.part_for(side);
    part.places = items_of(some, task_size_, state.items());
    for (std::size_t use = 0; use < bindings_.size(); ++use) {
      void*& origin = std::span(part.origins)[use];
      if (origin == nullptr) origin = arrays.template data<void>(use);
    }
    return part;
  }

  std::unique_ptr<RoundCode> code_;
  std::uint64_t task_size_;
  std::vector<Binding> bindings_;
};

class Rounds final : public Composite {
 public:
  Rounds(std::shared_ptr<Round> round, std::span<const std::byte> first,
         std::optional<std::uint64_t> gpu_from)
      : round_(std::move(round)), first_(first), gpu_from_(gpu_from) {}

  [[nodiscard]] Plan plan() const override { return round_->common; }
  [[nodiscard]] bool has_gpu_body() const override { return round_->has_gpu_body(); }

  void conduct(CompositeRun& run) override {
    RoundState& state = round_->state;
    state.begin(run, first_);
    round_->chose_gpu = run.policy() == Policy::automatic;
    gpu_is_open_ = has_gpu_body() && run.engine()->gpus.size() != 0;
    while (state.items() != 0) {
      const RoundProspect next = prospect(*run.engine());
      const Policy policy = policy_for(run, next);
      if (policy != Policy::cpu && run_with_gpu(run, policy, next)) continue;
      if (state.side() == Side::gpu) model_.learn_move(time_of([&] { state.fetch(); }));
      model_.learn(next, Side::cpu, time_of([&] { run.run_part(round_, Policy::cpu); }));
      state.end_cpu_round();
    }
    if (state.side() == Side::gpu) model_.learn_move(time_of([&] { state.fetch(); }));
  }

 private:
  template <class Action>
  static double time_of(Action action) {
    const Clock::time_point start = Clock::now();
    action();
    return in_seconds(Clock::now() - start);
  }

  [[nodiscard]] RoundProspect prospect(Engine& engine) const {
    const RoundState& state = round_->state;
    RoundProspect next{.items = state.items(),
                       .workers = static_cast<double>(
                           std::min<std::uint64_t>(engine.options.threads, round_->tasks())),
                       .side = state.side(),
                       .cold = engine.gpus.pins() == nullptr,
                       .state_bytes = static_cast<double>(state.bytes())};
    for (const Access& use : round_->common.uses) {
      ArrayState* const array = use.detail.memory.array;
      if (array == nullptr || array->pinned()) continue;
      next.to_cache += static_cast<double>(array->all().size()) / expected_runs(array->runs());
    }
    return next;
  }

  Policy policy_for(CompositeRun& run, const RoundProspect& next) {
    const Policy policy = run.policy();
    if (policy != Policy::automatic && policy != Policy::dynamic) return policy;
    if (!gpu_is_open_) return Policy::cpu;
    if (policy == Policy::automatic) {
      if (gpu_from_ ? next.items < *gpu_from_ : model_.choose(next) == Side::cpu)
        return Policy::cpu;
      if (next.side == Side::gpu) return Policy::gpu;
      // The CPU goes on while the GPU starts, and while another run holds it.
      GpuSet& gpus = run.engine()->gpus;
      gpus.start();
      if ((next.cold && !gpu_from_) || std::ranges::any_of(gpus.working(), &Gpu::busy))
        return Policy::cpu;
    }
    gpu_is_open_ = run.can_have_gpu();
    if (!gpu_is_open_) return Policy::cpu;
    return policy == Policy::automatic ? Policy::gpu : policy;
  }

  /// False if the CPU should run this round after all.
  bool run_with_gpu(CompositeRun& run, Policy policy, const RoundProspect& next) {
    RoundState& state = round_->state;
    const bool shared = policy != Policy::gpu;
    try {
      if (state.side() == Side::cpu) {
        const std::vector<Gpu*> gpus = run.engine()->gpus.await_working();
        if (gpus.empty()) throw GpuError(run.engine()->gpus.why_none_works());
        state.send_to(*gpus.front(), shared);
      }
      const Clock::time_point start = Clock::now();
      run.run_part(round_, policy);
      if (!state.end_gpu_round()) {
        state.undo();
        return true;
      }
      if (!shared) model_.learn(next, Side::gpu, in_seconds(Clock::now() - start));
    } catch (const GpuHeld&) {
      return false;
    } catch (const GpuError& error) {
      return take_over(run, error);
    } catch (const Unsupported& error) {  // Another run has found it broken.
      return take_over(run, error);
    }
    if (shared) state.fetch();
    return true;
  }

  /// From a handler.
  bool take_over(CompositeRun& run, const Error& error) {
    if (run.policy() != Policy::automatic && run.policy() != Policy::dynamic) throw;
    run.engine()->options.logger->warn("the GPU failed, so the CPU takes over {}: {}",
                                       round_->common.name, error.what());
    run.gpu_failed(round_->state.gpu(), error.what());
    gpu_is_open_ = false;
    round_->state.undo();
    return true;
  }

  std::shared_ptr<Round> round_;
  std::span<const std::byte> first_;
  std::optional<std::uint64_t> gpu_from_;
  RoundModel model_;
  bool gpu_is_open_ = false;
};

void check_uses(std::span<const LoopUse> uses) {
  std::vector<Range> memory;
  for (const LoopUse& use : uses) {
    const auto* const access = std::get_if<Access>(&use);
    if (const auto* const target = std::get_if<CombineTarget>(&use)) {
      memory.push_back(addresses({target->values, target->count * size_of(target->dtype)}));
    } else if (access != nullptr && access->detail.mode == Access::Mode::read_all) {
      memory.push_back(addresses(access->detail.memory));
    } else {
      throw InvalidArgument(fmt::format(
          "rounds take only read_all and combine_into, and array {} of the uses is neither",
          memory.size()));
    }
  }
  for (std::size_t use = 0; use < uses.size(); ++use) {
    for (std::size_t other = 0; other < uses.size(); ++other) {
      if (other == use || !std::holds_alternative<CombineTarget>(uses[use]) ||
          intersect(memory[use], memory[other]).empty())
        continue;
      throw InvalidArgument(
          fmt::format("array {} of the uses is combined, and overlaps array {}", use, other));
    }
  }
}

}  // namespace

WorkloadRef make_rounds(std::unique_ptr<RoundCode> code, std::size_t item_bytes,
                        std::span<const std::byte> first, std::span<const LoopUse> uses,
                        const RoundsOptions& options) {
  if (options.task_size == 0 || options.task_size >> 32 != 0) {
    throw InvalidArgument("the task_size of rounds must be from 1 to 2^32 - 1");
  }
  check_uses(uses);
  return WorkloadRef(
      std::make_shared<Rounds>(std::make_shared<Round>(std::move(code), item_bytes, uses, options),
                               first, options.gpu_from));
}

}  // namespace yoke::detail
