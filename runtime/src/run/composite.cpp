#include "run/composite.hpp"

#include <algorithm>

#include "base/cores.hpp"
#include "base/seconds.hpp"
#include "run/execution.hpp"

namespace yoke::detail {

/// Passes one part's work on to the run's observers, with its tasks after those of earlier parts.
class CompositeRun::Relay final : public Observer {
 public:
  explicit Relay(CompositeRun& run) : run_(run) {}

  void on_begin(const Region& region) override {
    first_task_ = run_.tasks_begun_.fetch_add(region.tasks);
    tell([&](Observer& observer) { observer.on_growth(region.tasks, false); });
  }
  void on_claim(Lane lane, Range tasks) override {
    tell([&](Observer& observer) { observer.on_claim(lane, renumbered(tasks)); });
  }
  void on_activity(const Activity& activity) override {
    Activity own = activity;
    own.tasks = renumbered(activity.tasks);
    const unsigned first_lane = own.lane.side == Side::gpu ? run_.engine_->options.threads : 0;
    const std::scoped_lock lock(run_.lanes_.at(first_lane + own.lane.index));
    tell([&](Observer& observer) { observer.on_activity(own); });
  }
  void on_transfer(const Transfer& transfer) override {
    tell([&](Observer& observer) { observer.on_transfer(transfer); });
  }

 private:
  [[nodiscard]] Range renumbered(Range tasks) const {
    return {first_task_ + tasks.begin, first_task_ + tasks.end};
  }
  template <class Hook>
  void tell(Hook hook) {
    run_.stop_signal_.notify(hook);
    if (run_.stopped()) run_.stop_parts_.request_stop();
  }

  CompositeRun& run_;
  std::uint64_t first_task_ = 0;
};

CompositeRun::CompositeRun(std::shared_ptr<Engine> engine, std::shared_ptr<Composite> job,
                           RunOptions options)
    : Running(std::move(engine), std::move(options)),
      job_(std::move(job)),
      plan_(validated(job_->plan(), options_)),
      operands_(operands_of(plan_)),
      policy_(options_.policy),
      pass_stop_on_(options_.stop, [this] { stop_parts_.request_stop(); }),
      lanes_(options_.observers.empty() ? 0 : engine_->options.threads + engine_->gpus.size()),
      total_{.workload = plan_.name, .policy = options_.policy} {
  require_own_arrays(operands_, *engine_->arrays);
  const Admission admission = engine_->planner.admit(*job_, plan_, operands_, options_);
  if (!admission.obstacle.empty()) throw Unsupported(admission.obstacle);
  if (admission.needs.cpu != admission.needs.gpu)
    policy_ = admission.needs.cpu ? Policy::cpu : Policy::gpu;
  if (job_->running_.exchange(true)) {
    throw InvalidArgument(plan_.name + " cannot run again until its last run has finished");
  }
}

CompositeRun::~CompositeRun() { finish_if_dropped(plan_.name); }

void CompositeRun::begin() {
  announce({.workload = plan_.name,
            .gpu_lanes = policy() == Policy::cpu ? 0 : engine_->gpus.size(),
            .begin = start_,
            .grows = true});
}

void CompositeRun::open() {
  begin();
  if (watched_) watched_->set_chain();
  pass(SyncPoint::after_launch);
}

Report CompositeRun::run() {
  begin();
  pass(SyncPoint::after_launch);
  conduct();
  return finish();
}

void CompositeRun::launch() {
  begin();
  attempt([this] { conductor_ = start_helper([this] { conduct(); }); });
  if (!conductor_.joinable()) conduct();  // Which only ends the sides, since the run has failed.
  pass(SyncPoint::after_launch);
}

void CompositeRun::conduct() {
  if (policy() == Policy::cpu) end_side(Side::gpu);
  if (!stopped()) attempt([this] { job_->conduct(*this); });
  end_side(Side::gpu);
  end_side(Side::cpu);
}

void CompositeRun::wait_for(Side side, SyncPoint point) {
  std::unique_lock lock(mutex_);
  side_ended_.wait(lock, [&] { return ended_.at(static_cast<std::size_t>(side)); });
  lock.unlock();
  pass(point);
}

Report CompositeRun::finish() {
  if (!report_) {
    wait_cpu();
    wait_gpu();
    if (conductor_.joinable()) conductor_.join();
    job_->running_ = false;
    const TaskCounts& tasks = total_.tasks;
    total_.decision = {tasks.gpu == 0   ? Choice::cpu
                       : tasks.cpu == 0 ? Choice::gpu
                                        : Choice::both,
                       "each of its parts was placed by itself"};
    total_.device = device_names(total_.gpus);
    total_.seconds = in_seconds(Clock::now() - start_);
    report_ = total_;
    if (!stop_signal_.cause()) pass(SyncPoint::after_both);
    announce_end(total_);
  }
  if (const std::exception_ptr cause = failure()) std::rethrow_exception(cause);
  return total_;
}

std::exception_ptr CompositeRun::failure() {
  return data_lost_ ? data_lost_ : stop_signal_.cause();
}

TaskCounts CompositeRun::progress() const {
  const std::scoped_lock lock(mutex_);
  return total_.tasks;
}

bool CompositeRun::can_have_gpu() const {
  return engine_->planner.admit(*job_, plan_, operands_, {.policy = Policy::gpu}).obstacle.empty();
}

Report CompositeRun::run_part(const std::shared_ptr<AnyWorkload>& part, Policy policy,
                              std::optional<Side> favoured) {
  if (const auto* nested = dynamic_cast<const Composite*>(part.get())) nested->refuse_as_part();
  if (stopped()) throw Cancelled("the run has stopped");
  const Clock::time_point began = Clock::now();
  Relay relay(*this);
  RunOptions options = options_;
  options.policy = policy;
  if (policy != Policy::static_split) options.alpha.reset();
  if (!options.observers.empty()) options.observers = {&relay};
  if (options.timeout) *options.timeout -= began - start_;
  options.stop = stop_parts_.get_token();
  Report report = Execution(engine_, part, std::move(options), favoured).run();
  add(report, began);
  return report;
}

void CompositeRun::add(const Report& part, Clock::time_point began) {
  const auto extend = [since = in_seconds(began - start_)](double& end, double parts_end) {
    if (parts_end > 0) end = std::max(end, since + parts_end);
  };
  const std::scoped_lock lock(mutex_);
  ++total_.parts;
  total_.tasks.total += part.tasks.total;
  total_.tasks.cpu += part.tasks.cpu;
  total_.tasks.gpu += part.tasks.gpu;
  total_.bytes += part.bytes;
  total_.link.to_gpu += part.link.to_gpu;
  total_.link.from_gpu += part.link.from_gpu;
  total_.memory = part.memory;
  total_.cpu_workers = std::max(total_.cpu_workers, part.cpu_workers);
  extend(total_.cpu_end_seconds, part.cpu_end_seconds);
  extend(total_.gpu_end_seconds, part.gpu_end_seconds);
  for (const GpuReport& gpu : part.gpus) add(gpu);
}

void CompositeRun::add(const GpuReport& gpu) {
  const auto known = std::ranges::find(total_.gpus, gpu.index, &GpuReport::index);
  if (known == total_.gpus.end()) return total_.gpus.push_back(gpu);
  known->tasks += gpu.tasks;
  known->kernel_seconds += gpu.kernel_seconds;
  known->flag_wait_seconds += gpu.flag_wait_seconds;
  if (known->failure.empty()) known->failure = gpu.failure;
}

void CompositeRun::gpu_failed(unsigned index, const std::string& why) {
  const std::scoped_lock lock(mutex_);
  add({.index = index, .failure = why});
}

void CompositeRun::transferred(const Transfer& transfer) {
  stop_signal_.notify([&](Observer& observer) { observer.on_transfer(transfer); });
  const std::scoped_lock lock(mutex_);
  LinkBytes& link = total_.link;
  (transfer.direction == Transfer::Direction::to_gpu ? link.to_gpu : link.from_gpu) +=
      transfer.bytes;
}

void CompositeRun::end_side(Side side) {
  const auto own = static_cast<std::size_t>(side);
  std::unique_lock lock(mutex_);
  if (std::exchange(ending_.at(own), true)) return;
  const bool last = ending_.at(1 - own);
  const std::vector<GpuReport> gpus = side == Side::gpu ? total_.gpus : std::vector<GpuReport>{};
  lock.unlock();
  stop_signal_.notify([&](Observer& observer) {
    if (last) observer.on_growth(0, true);
    if (side == Side::cpu) observer.on_cpu_end();
    for (const GpuReport& gpu : gpus) observer.on_gpu_end(gpu);
  });
  lock.lock();
  ended_.at(own) = true;
  side_ended_.notify_all();
}

void CompositeRun::attempt(const std::function<void()>& action) noexcept {
  const InsideJob inside;
  stop_signal_.guard([&] {
    try {
      action();
    } catch (const BufferUndefined&) {
      const std::scoped_lock lock(mutex_);
      data_lost_ = std::current_exception();
      throw;
    }
  });
  if (stop_signal_.cause()) stop_parts_.request_stop();
}

std::thread CompositeRun::start_helper(std::function<void()> work) {
  constexpr std::uintptr_t stream_per_thread = 2;
  if (reinterpret_cast<std::uintptr_t>(options_.cuda_stream.value_or(nullptr)) ==
      stream_per_thread) {
    throw Unsupported(plan_.name +
                      " runs parts on another thread, so it cannot use cudaStreamPerThread");
  }
  return start_thread([this, work = std::move(work)] {
    leave_openmp_binding();
    const GpuHold::Scope scope(hold_);
    work();
  });
}

}  // namespace yoke::detail
