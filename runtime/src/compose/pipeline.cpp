// One thread drives the stages that are fixed on the GPU, and one all the others.
// tests/models/pipeline.pml checks how they take turns.
#include "yoke/pipeline.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>

#include "base/seconds.hpp"
#include "run/composite.hpp"

namespace yoke {
namespace detail {

struct Pipeline final : Composite {
  [[nodiscard]] Plan plan() const override { return {.name = name}; }
  [[nodiscard]] bool has_gpu_body(bool /*emulated*/) const override { return true; }
  void conduct(CompositeRun& run) override;

  /// A whole batch, as a job for the cost model.
  [[nodiscard]] Plan batch_plan() const {
    Plan made{.name = name, .variant = "batch", .tasks = std::min(items, batch_size)};
    for (const Stage& stage : stages) made.variant += stage.body.target_type().name();
    return made;
  }

  std::string name;
  std::uint64_t items = 0;
  std::uint64_t batch_size = 1;
  std::vector<Stage> stages;
};

class PipelineRun {
 public:
  PipelineRun(const Pipeline& pipeline, CompositeRun& run)
      : pipeline_(pipeline),
        run_(run),
        batches_(task_count(pipeline.items, pipeline.batch_size)),
        done_(pipeline.stages.size()) {
    for (const Stage& stage : pipeline.stages) policies_.push_back(policy_of(stage));
    const auto on_gpu = std::ranges::count(policies_, Policy::gpu);
    two_drivers_ = on_gpu != 0 && on_gpu != std::ssize(policies_);
    if (std::ranges::count(policies_, Policy::automatic) == std::ssize(policies_))
      batch_plan_ = pipeline.batch_plan();
  }

  void conduct() {
    if (!two_drivers_) return drive(policies_.front() == Policy::gpu);
    std::thread gpu_driver = run_.start_helper([this] {
      drive(true);
      if (std::ranges::count(policies_, run_.policy()) == 0) run_.end_side(Side::gpu);
    });
    drive(false);
    run_.end_side(Side::cpu);
    gpu_driver.join();
  }

  void run_part(std::size_t stage, const std::shared_ptr<AnyWorkload>& part) {
    run_.run_part(part, policies_[stage], favoured_);
  }

  // A slot is one batch's, which is in one stage at a time.
  void open_output(const void* pipe, const Batch& batch, Extents shape, ArrayMemory& array) {
    const auto [writer, first] = writers_.at(batch.slot_).emplace(pipe, batch.stage_);
    if (writer->second != batch.stage_) {
      throw InvalidArgument(fmt::format("stages {} and {} of {} both write one pipe",
                                        writer->second, batch.stage_, pipeline_.name));
    }
    if (!first) return;
    array.state->clear();
    array.shape = shape[0] == pipeline_.batch_size ? shape.with_rows(batch.items().size()) : shape;
  }

  void open_input(const void* pipe, const Batch& batch) const {
    if (writers_.at(batch.slot_).contains(pipe)) return;
    throw InvalidArgument(fmt::format("stage {} of {} reads a pipe before any stage writes it",
                                      batch.stage_, pipeline_.name));
  }

 private:
  [[nodiscard]] Policy policy_of(const Stage& stage) const {
    const Policy policy = run_.policy();
    if (!stage.side || policy == Policy::cpu || policy == Policy::gpu) return policy;
    return stage.side == Side::gpu && run_.can_have_gpu() ? Policy::gpu : Policy::cpu;
  }

  [[nodiscard]] bool is_ready(std::size_t stage) const {
    return done_[stage] <
           (stage == 0 ? std::min(batches_, done_.back() + pipe_depth) : done_[stage - 1]);
  }

  /// The last of a driver's stages that has a batch waiting. Nothing once it has no more to do.
  std::optional<std::size_t> next_stage(bool for_gpu) {
    std::unique_lock lock(mutex_);
    for (;; moved_.wait(lock)) {
      std::optional<std::size_t> ready;
      bool unfinished = false;
      for (std::size_t stage = 0; stage < done_.size(); ++stage) {
        if ((policies_[stage] == Policy::gpu) != for_gpu) continue;
        if (is_ready(stage)) ready = stage;
        unfinished = unfinished || done_[stage] < batches_;
      }
      if (!unfinished || run_.stopped()) break;
      if (ready) return ready;
    }
    moved_.notify_all();  // The other may be waiting for a batch that will now never come.
    return std::nullopt;
  }

  void begin_batch(const Plan& plan) {
    advice_ = run_.engine()->planner.model().advise_batch(plan);
    const Choice choice = advice_->decision.choice;
    favoured_.reset();
    if (choice != Choice::both) favoured_ = choice == Choice::cpu ? Side::cpu : Side::gpu;
    began_ = Clock::now();
  }

  void run_stage(std::size_t stage, const Batch& batch) {
    // A short last batch follows the one before it, and is not timed.
    if (stage == 0 && batch_plan_ && batch.items().size() == batch_plan_->tasks &&
        run_.engine()->gpus.pins() != nullptr) {
      begin_batch(*batch_plan_);
    }
    pipeline_.stages[stage].body(batch);
    if (!advice_ || stage + 1 != done_.size()) return;
    run_.engine()->planner.model().learn(*advice_, {.seconds = in_seconds(Clock::now() - began_),
                                                    .used_gpus = favoured_ != Side::cpu});
    advice_.reset();
  }

  void drive(bool for_gpu) {
    while (const std::optional<std::size_t> stage = next_stage(for_gpu)) {
      const std::uint64_t batch = done_[*stage];
      // One driver takes each batch to the end, so one slot does, and stays in the cache.
      const auto slot = static_cast<unsigned>(two_drivers_ ? batch % pipe_depth : 0);
      if (stage == 0) writers_.at(slot).clear();
      const Range items = items_of({batch, batch + 1}, pipeline_.batch_size, pipeline_.items);
      run_.attempt([&] { run_stage(*stage, Batch(*this, *stage, slot, items)); });
      const std::scoped_lock lock(mutex_);
      ++done_[*stage];
      moved_.notify_all();
    }
  }

  const Pipeline& pipeline_;
  CompositeRun& run_;
  std::uint64_t batches_;
  std::vector<Policy> policies_;
  bool two_drivers_ = false;
  std::array<std::map<const void*, std::size_t>, pipe_depth> writers_;
  // Only where Policy::automatic places every stage, so that one batch is under way at a time.
  std::optional<Plan> batch_plan_;
  std::optional<Advice> advice_;
  std::optional<Side> favoured_;
  Clock::time_point began_;

  std::mutex mutex_;
  std::condition_variable moved_;
  std::vector<std::uint64_t> done_;  ///< Batches, for each stage. Only its driver writes one.
};

void Pipeline::conduct(CompositeRun& run) { PipelineRun(*this, run).conduct(); }

}  // namespace detail

void Batch::run(const WorkloadRef& workload) const { run_->run_part(stage_, workload.job_); }

void Batch::open_output(const void* pipe, Extents shape, detail::ArrayMemory& array) const {
  run_->open_output(pipe, *this, shape, array);
}

void Batch::open_input(const void* pipe) const { run_->open_input(pipe, *this); }

WorkloadRef pipeline(std::uint64_t items, std::uint64_t batch_size, std::vector<Stage> stages,
                     std::string name) {
  if (batch_size == 0) throw InvalidArgument("a pipeline's batches need at least one item");
  if (items >> 62 != 0) throw InvalidArgument("a pipeline must have fewer than 2^62 items");
  if (stages.empty() || std::ranges::any_of(stages, [](const Stage& one) { return !one.body; })) {
    throw InvalidArgument("a pipeline needs at least one stage, and a body for each");
  }
  auto made = std::make_shared<detail::Pipeline>();
  made->name = std::move(name);
  made->items = items;
  made->batch_size = batch_size;
  made->stages = std::move(stages);
  return WorkloadRef(std::move(made));
}

}  // namespace yoke
