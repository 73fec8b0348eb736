// Runs one round after another, each as a loop on the sides that the policy gives it.
#include "yoke/rounds.hpp"

#include <spdlog/logger.h>

#include <algorithm>

#include "base/seconds.hpp"
#include "compose/round_state.hpp"
#include "run/composite.hpp"

namespace yoke::detail {
namespace {

/// The next round. Each CPU worker pushes to a queue of its own.
class Round final : public Loop {
 public:
  Round(LoopCode code, RoundState& state, const RoundsOptions& options, unsigned gpu,
        bool gives_way)
      : Loop(std::move(code), std::array{Range{0, state.items()}}, state.accesses(),
             {.task_size = options.task_size, .name = options.name}),
        state_(state),
        gpu_(gpu),
        gives_way_(gives_way) {
    plan_.per_lease_only = true;
    plan_.max_lease = plan_.tasks;
    // What is read whole says nothing of how long a task takes.
    const std::size_t item_bytes = plan_.uses.front().detail.element_bytes;
    plan_.task_bytes = options.task_size * item_bytes;
    plan_.bytes = state.items() * item_bytes;
  }

  [[nodiscard]] std::optional<unsigned> only_gpu() const override { return gpu_; }
  [[nodiscard]] bool gives_way() const override { return gives_way_; }
  std::unique_ptr<CpuBody> cpu_body(Side side) override {
    return side == Side::cpu ? std::make_unique<Pusher>(*this) : Loop::cpu_body(side);
  }

 private:
  class Pusher final : public Runner {
   public:
    explicit Pusher(Round& round) : Runner(round, Side::cpu), state_(round.state_) {
      substitute(RoundState::queue_use, &pushed_);
    }
    void merge() override { state_.take(pushed_); }

   private:
    RoundState& state_;
    OwnQueue pushed_;
    [[maybe_unused]] CacheLineGap gap_{};
  };

  RoundState& state_;
  unsigned gpu_;
  bool gives_way_;
};

/// Whether the body holds a pointer by which a GPU could write, so that it must not run twice.
bool may_write_elsewhere(const LoopCode& code, Device& device) {
  return std::ranges::any_of(code.words(), [&](const void* word) {
    return word != nullptr && (device.pins().hold({word, 1}, PinUse::write) ||
                               (device.info().id >= 0 && device.owns(word)));
  });
}

class Rounds final : public Composite {
 public:
  Rounds(std::function<LoopCode(RoundNumbers)> code, std::size_t item_bytes,
         std::span<const std::byte> first, std::vector<Access> uses, const RoundsOptions& options)
      : code_(std::move(code)),
        any_code_(code_({})),
        first_(first),
        options_(options),
        state_(item_bytes, std::move(uses)),
        items_plan_{.name = options.name, .variant = any_code_.name, .task_bytes = item_bytes} {}

  [[nodiscard]] Plan plan() const override {
    return {.name = options_.name, .per_lease_only = true, .uses = state_.inputs()};
  }
  [[nodiscard]] bool has_gpu_body(bool emulated) const override {
    return emulated || any_code_.gpu;
  }

  void conduct(CompositeRun& run) override {
    state_.begin(first_);
    gpu_ = nullptr;
    gpu_is_open_ = run.engine()->planner.suits_gpus(*this) && run.engine()->gpus.size() != 0;
    while (state_.items() != 0 || state_.side() == Side::gpu) {
      try {
        step(run);
      } catch (const GpuError& error) {
        go_back_to_cpu(run, error);
      } catch (const BufferUndefined& error) {
        go_back_to_cpu(run, error);
      } catch (const Unsupported& error) {  // Another run has found the GPU broken.
        go_back_to_cpu(run, error);
      }
    }
  }

 private:
  [[nodiscard]] unsigned gpu_index() const { return gpu_ != nullptr ? gpu_->index() : 0; }

  /// Runs the next round, or brings the work back from the GPU.
  void step(CompositeRun& run) {
    const bool chooses = run.policy() == Policy::automatic && gpu_is_open_ && !options_.gpu_from;
    advice_.reset();
    if (chooses && state_.items() != 0) advice_ = advise(*run.engine());
    if (const Policy policy = policy_for(run); policy != Policy::cpu) {
      try {
        return run_with_gpu(run, policy);
      } catch (const GpuHeld&) {  // NOLINT(bugprone-empty-catch): the CPU goes on meanwhile.
      }
    }
    if (state_.side() == Side::gpu) return join(run);
    run_round(run, Policy::cpu);
    state_.end_cpu_round();
  }

  /// To the cost model each item is a task, since a short round's time goes by its items.
  Advice advise(Engine& engine) {
    items_plan_.tasks = state_.items();
    if (std::exchange(home_.side, state_.side()) != state_.side()) home_.move = {};
    home_.bytes = static_cast<double>(state_.bytes());
    const std::uint64_t tasks = task_count(state_.items(), options_.task_size);
    Prospect round{
        .plan = &items_plan_,
        .workers = static_cast<double>(std::min<std::uint64_t>(engine.options.threads, tasks)),
        .cold = engine.gpus.pins() == nullptr,
        .home = &home_};
    for (const Access& input : state_.inputs()) {
      ArrayState* const array = input.detail.memory.array;
      if (array != nullptr) count_array(*array, {}, false, round);
    }
    return engine.planner.model().advise(round);
  }

  Policy policy_for(CompositeRun& run) {
    const Policy policy = run.policy();
    if (state_.items() == 0) return Policy::cpu;
    if (!run.may_do_without_gpu()) return policy;
    if (!gpu_is_open_) return Policy::cpu;
    if (policy == Policy::automatic) {
      if (advice_ ? advice_->decision.choice == Choice::cpu : state_.items() < options_.gpu_from)
        return Policy::cpu;
      if (state_.side() == Side::gpu) return Policy::gpu;
      // The CPU goes on while the GPU starts, and while another run holds it.
      GpuSet& gpus = run.engine()->gpus;
      gpus.start();
      if ((advice_ && advice_->job.cold) || std::ranges::any_of(gpus.working(), &Gpu::busy))
        return Policy::cpu;
    }
    gpu_is_open_ =
        run.can_have_gpu() && std::ranges::none_of(run.engine()->gpus.working(), [&](Gpu* gpu) {
          return may_write_elsewhere(any_code_, gpu->device());
        });
    if (!gpu_is_open_) return Policy::cpu;
    return policy == Policy::automatic ? Policy::gpu : policy;
  }

  Report run_round(CompositeRun& run, Policy policy) {
    const Clock::time_point start = Clock::now();
    Report report =
        run.run_part(std::make_shared<Round>(code_(state_.numbers()), state_, options_, gpu_index(),
                                             run.policy() == Policy::automatic),
                     policy);
    if (policy != Policy::cpu && !state_.end_gpu_round()) {
      undo("its queue was full");
    } else if (advice_) {
      advice_->decision.choice = policy == Policy::cpu ? Choice::cpu : Choice::gpu;
      run.engine()->planner.model().learn(*advice_,
                                          {.seconds = in_seconds(Clock::now() - start),
                                           .used_gpus = policy != Policy::cpu,
                                           .link_bytes = static_cast<double>(report.link.to_gpu)});
    }
    return report;
  }

  void run_with_gpu(CompositeRun& run, Policy policy) {
    const bool shared = policy != Policy::gpu;
    if (state_.side() == Side::cpu) {
      state_.copy_for_gpu(*run.engine(), shared);
      const std::vector<Gpu*> gpus = run.engine()->gpus.await_working();
      if (gpus.empty()) throw GpuError(run.engine()->gpus.why_none_works());
      gpu_ = gpus.front();
    }
    const Report report = run_round(run, policy);
    if (!report.gpus.empty() && !report.gpus.front().failure.empty()) gpu_is_open_ = false;
    if (shared && state_.side() == Side::gpu) join(run);
  }

  void join(CompositeRun& run) {
    const Clock::time_point start = Clock::now();
    state_.join(*run.engine(), [&](const Transfer& transfer) { run.transferred(transfer); });
    home_.move_seconds.add(in_seconds(Clock::now() - start));
  }

  /// The rounds that the host has not seen will run again.
  void undo(const std::string& why) {
    if (gpu_ != nullptr && may_write_elsewhere(any_code_, gpu_->device())) {
      throw Error(fmt::format(
          "{} cannot run its rounds again after the GPU stopped ({}), since the body "
          "holds a pointer "
          "into memory that a GPU can write; declare that memory with read_all or combine_into",
          options_.name, why));
    }
    state_.undo();
  }

  /// From a handler.
  void go_back_to_cpu(CompositeRun& run, const Error& error) {
    if (!run.may_do_without_gpu() || state_.side() != Side::gpu) throw;
    undo(error.what());
    run.engine()->options.logger->warn("the GPU failed, so the CPU takes over {}: {}",
                                       options_.name, error.what());
    run.gpu_failed(gpu_index(), error.what());
    gpu_is_open_ = false;
  }

  std::function<LoopCode(RoundNumbers)> code_;
  LoopCode any_code_;  ///< For what is the same in every round's.
  std::span<const std::byte> first_;
  RoundsOptions options_;
  RoundState state_;
  Plan items_plan_;
  Home home_;
  std::optional<Advice> advice_;  ///< For the round in hand, if the model chose its side.
  Gpu* gpu_ = nullptr;            ///< Once one has taken part in this run.
  bool gpu_is_open_ = false;
};

}  // namespace

WorkloadRef make_rounds(std::function<LoopCode(RoundNumbers)> code, std::size_t item_bytes,
                        std::span<const std::byte> first, std::vector<Access> uses,
                        const RoundsOptions& options) {
  if (options.task_size == 0 || options.task_size >> 32 != 0) {
    throw InvalidArgument("the task_size of rounds must be from 1 to 2^32 - 1");
  }
  if (uses.size() + RoundState::own_uses > max_uses) {
    throw InvalidArgument(fmt::format("rounds may declare {} arrays, and these have {}",
                                      max_uses - RoundState::own_uses, uses.size()));
  }
  return WorkloadRef(
      std::make_shared<Rounds>(std::move(code), item_bytes, first, std::move(uses), options));
}

}  // namespace yoke::detail
