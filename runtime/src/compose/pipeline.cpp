// One thread drives the stages that are fixed on the GPU, and one all the others.
// tests/models/pipeline.pml checks how they take turns.
#include "yoke/pipeline.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <bit>
#include <map>

#include "base/seconds.hpp"
#include "run/composite.hpp"

namespace yoke {
namespace detail {

struct Pipeline final : Composite {
  [[nodiscard]] Plan plan() const override { return {.name = name}; }
  [[nodiscard]] bool has_gpu_body() const override { return true; }
  void conduct(CompositeRun& run) override;

  /// Pipelines are alike if they share a name, their stages' code, and a size of batch within a
  /// factor of 2.
  [[nodiscard]] std::uint64_t kind() const {
    std::string text = name + std::to_string(std::bit_width(std::min(items, batch_size)));
    for (const Stage& stage : stages) text += stage.body.target_type().name();
    return std::hash<std::string>{}(text);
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
      kind_ = pipeline.kind();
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
  void note_use(const void* pipe, std::size_t stage, unsigned slot, bool writes) {
    std::map<const void*, std::size_t>& writers = writers_.at(slot);
    if (!writes && !writers.contains(pipe)) {
      throw InvalidArgument(fmt::format("stage {} of {} reads a pipe before any stage writes it",
                                        stage, pipeline_.name));
    }
    if (writes && writers.emplace(pipe, stage).first->second != stage) {
      throw InvalidArgument(fmt::format("stages {} and {} of {} both write one pipe",
                                        writers.at(pipe), stage, pipeline_.name));
    }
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

  void run_stage(std::size_t stage, const Batch& batch) {
    BatchModel& model = run_.engine()->batches;
    // A short last batch follows the one before it, and is not timed.
    const bool is_timed = kind_ && run_.engine()->gpus.pins() != nullptr &&
                          (batch.items().size() == pipeline_.batch_size || batches_ == 1);
    if (is_timed && stage == 0) {
      favoured_ = model.advise(*kind_);
      began_ = Clock::now();
    }
    pipeline_.stages[stage].body(batch);
    if (is_timed && began_ && stage + 1 == done_.size())
      model.learn(*kind_, favoured_, in_seconds(Clock::now() - *began_));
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
  std::optional<std::uint64_t> kind_;
  std::optional<Side> favoured_;
  std::optional<Clock::time_point> began_;

  std::mutex mutex_;
  std::condition_variable moved_;
  std::vector<std::uint64_t> done_;  ///< Batches, for each stage. Only its driver writes one.
};

void Pipeline::conduct(CompositeRun& run) { PipelineRun(*this, run).conduct(); }

}  // namespace detail

void Batch::run(const WorkloadRef& workload) const { run_->run_part(stage_, workload.job_); }

unsigned Batch::slot_of(const void* pipe, bool writes) const {
  run_->note_use(pipe, stage_, slot_, writes);
  return slot_;
}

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
