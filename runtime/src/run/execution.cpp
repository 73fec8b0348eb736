#include "run/execution.hpp"

#include <spdlog/logger.h>

#include <algorithm>
#include <cstring>

#include "base/backoff.hpp"
#include "base/cores.hpp"
#include "base/seconds.hpp"

namespace yoke::detail {
namespace {

ScratchPool::Loan cleared_flags(ScratchPool& pool, const Plan& plan, Memory memory) {
  if (!plan.in_place || memory == Memory::device) return {nullptr, {&pool}};
  ScratchPool::Loan flags = pool.borrow(plan.tasks * sizeof(Word));
  std::memset(flags->data(), 0, plan.tasks * sizeof(Word));
  return flags;
}

Plan validated(Plan plan, const RunOptions& options) {
  validate(plan, options);
  return plan;
}

std::string message_of(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "a body threw something that is not a std::exception";
  }
}

}  // namespace

Execution::Execution(std::shared_ptr<Engine> engine, std::shared_ptr<AnyWorkload> job,
                     RunOptions options)
    : engine_(std::move(engine)),
      job_(std::move(job)),
      options_(with_implied_policy(std::move(options))),
      plan_(validated(job_->plan(), options_)),
      data_(plan_, options_, *engine_->arrays),
      setup_(engine_->planner.arrange(*job_, data_, options_)),
      alarm_(options_, start_),
      progress_(plan_, setup_.participants, start_),
      dispatcher_(plan_, setup_.participants, progress_),
      flags_(cleared_flags(engine_->scratch, plan_, setup_.placement.memory)),
      state_{*engine_, *job_,     plan_,       options_, data_,
             setup_,   progress_, dispatcher_, alarm_,   flags_.get()},
      callers_pool_(options_.callers_arena ? make_pool_on_current_arena() : nullptr) {
  job_->before_run();
  workers_.reserve(setup_.participants.workers);
  for (unsigned index = 0; index < setup_.participants.workers; ++index) {
    workers_.emplace_back(state_, index);
  }
  for (Gpu* gpu : setup_.gpus) {
    feeders_.push_back(std::make_unique<Feeder>(state_, *gpu, feeders_.size()));
  }
}

Execution::~Execution() {
  if (!begun_ || report_) return;
  try {
    finish();
  } catch (...) {
    state_.log().error("a run of {} that was never finished had failed: {}", plan_.name,
                       message_of(std::current_exception()));
  }
}

Report Execution::run() {
  begin();
  const bool caller_is_free = workers_.empty() && feeders_.size() == 1;
  if (!caller_is_free && !setup_.standby) start_gpus();
  pass(SyncPoint::after_launch);
  run_cpu_side();
  if (caller_is_free) alarm_.guard([this] { feeders_.front()->start_here(); });
  return finish();
}

void Execution::launch() {
  begin();
  if (!setup_.standby) start_gpus();
  alarm_.guard([this] {
    cpu_side_ = std::thread([this] {
      leave_openmp_binding();
      run_cpu_side();
    });
  });
  pass(SyncPoint::after_launch);
}

void Execution::wait_cpu() {
  if (cpu_side_.joinable()) cpu_side_.join();
  pass(SyncPoint::after_cpu_join);
}

void Execution::wait_gpu() {
  for (const auto& feeder : feeders_) feeder->wait();
  pass(SyncPoint::after_gpu_sync);
}

Report Execution::finish() {
  if (!report_) {
    wait_cpu();
    wait_gpu();
    alarm_.guard([this] {
      take_over_from_failed_gpus();
      merge();
    });
    // The handle may outlive the memory, and a pin must not.
    setup_.placement.held.clear();
    data_.release();
    report_ = make_report();
    if (merged_) {
      if (plan_.tasks != 0) engine_->planner.learn(plan_, setup_, outcome(*report_), report_->link);
      pass(SyncPoint::after_both);
    }
    alarm_.notify([this](Observer& observer) { observer.on_end(*report_); });
  }
  if (const std::exception_ptr cause = alarm_.cause()) throw_failure(cause);
  return report_.value();
}

void Execution::begin() {
  begun_ = true;
  const Region region{.workload = plan_.name,
                      .policy = options_.policy,
                      .tasks = plan_.tasks,
                      .bytes = total_bytes(plan_),
                      .cpu_lanes = engine_->options.threads,
                      .gpu_lanes = feeders_.empty() ? 0 : engine_->gpus.size(),
                      .emulated = !engine_->options.devices.emulated_gpus.empty(),
                      .begin = start_};
  // One that refuses the run may be watching another, so it must hear no more of this one.
  for (Observer* observer : std::exchange(options_.observers, {})) {
    alarm_.guard([&] {
      observer->on_begin(region);
      options_.observers.push_back(observer);
    });
  }
  std::ranges::for_each(setup_.evictions, std::ref(state_.transferred));
}

void Execution::start_gpus() {
  if (gpus_started_.exchange(true)) return;
  alarm_.guard([this] {
    for (const auto& feeder : feeders_) feeder->start();
  });
}

void Execution::run_cpu_side() {
  alarm_.guard([this] {
    const auto serve = [this](unsigned index) { alarm_.guard([&] { work(workers_[index]); }); };
    if (workers_.size() == 1 && !callers_pool_) return serve(0);
    if (workers_.empty()) return;
    CpuPool& pool = callers_pool_ ? *callers_pool_ : *engine_->pool;
    pool.run(static_cast<unsigned>(workers_.size()), serve, [this] { return cpu_is_wanted(); });
  });
  if (!workers_.empty()) cpu_ended_at_ = Clock::now();
  alarm_.notify([](Observer& observer) { observer.on_cpu_end(); });
}

void Execution::work(Worker& worker) {
  const InsideGpuRun marker(nested_ || !feeders_.empty());
  const auto stage = [&](const auto& feeder) { return feeder->stage(worker.lane()); };
  for (Backoff backoff; !alarm_.raised();) {
    // Staging comes first: a copy keeps the GPU busy for longer than it takes.
    if (std::ranges::any_of(feeders_, stage) || worker.work_once()) {
      backoff.reset();
      if (!gpus_started_ && cpu_needs_help()) start_gpus();
    } else if (!cpu_is_wanted()) {
      return;
    } else {
      backoff.wait();
    }
  }
}

bool Execution::cpu_needs_help() const {
  if (!setup_.standby) return false;
  const double done = static_cast<double>(progress().cpu) / static_cast<double>(plan_.tasks);
  return setup_.standby->calls_for_help(
      in_seconds(Clock::now() - start_), done,
      progress_.cpu_seconds_for(dispatcher_.worklist().left_for_cpu()));
}

bool Execution::cpu_is_wanted() const {
  return !dispatcher_.cpu_exhausted() ||
         (setup_.placement.staged && std::ranges::any_of(feeders_, &Feeder::wants_leases));
}

void Execution::take_over_from_failed_gpus() {
  const TaskCounts done = progress();
  if (done.cpu + done.gpu == done.total || !setup_.cpu_can_take_over || alarm_.raised()) return;
  dispatcher_.reopen_for_cpu();
  while (workers_.size() < engine_->options.threads) workers_.emplace_back(state_, workers_.size());
  run_cpu_side();
}

void Execution::merge() {
  if (alarm_.cause()) return;
  if (const TaskCounts done = progress(); done.cpu + done.gpu != done.total) {
    throw Error(fmt::format("{} of {} tasks were finished", done.cpu + done.gpu, done.total));
  }
  for (Worker& worker : workers_) worker.merge();
  for (const auto& feeder : feeders_) feeder->merge();
  merged_ = true;
}

void Execution::pass(SyncPoint point) {
  if (std::exchange(passed_.at(static_cast<std::size_t>(point)), true)) return;
  alarm_.notify([point](Observer& observer) { observer.on_sync(point); });
}

Report Execution::make_report() const {
  Report report{.workload = plan_.name,
                .policy = options_.policy,
                .memory = setup_.placement.memory,
                .tasks = progress(),
                .bytes = total_bytes(plan_),
                .cpu_workers = static_cast<unsigned>(workers_.size()),
                .cpu_end_seconds = in_seconds(cpu_ended_at_ - start_),
                .link = {state_.bytes_to_gpu.load(), state_.bytes_from_gpu.load()}};
  for (const auto& feeder : feeders_) {
    if (!feeder->took_part()) continue;
    const GpuReport& gpu = report.gpus.emplace_back(feeder->report());
    report.gpu_end_seconds =
        std::max(report.gpu_end_seconds, in_seconds(feeder->ended_at() - start_));
    if (gpu.failure.empty()) report.device += (report.device.empty() ? "" : ", ") + gpu.name;
  }
  if (report.device.empty()) report.device = "none";
  report.seconds = in_seconds(Clock::now() - start_);
  return report;
}

Outcome Execution::outcome(const Report& report) const {
  Outcome outcome{.sides = setup_.advised.value_or(Sides::cpu), .seconds = report.seconds};
  // A run that fell behind counts against the CPU alone, whatever help it got.
  const std::optional<Standby>& standby = setup_.standby;
  if (standby && !standby->expected_seconds && gpus_started_) outcome.sides = Sides::both;
  if (report.cpu_end_seconds > 0) {
    outcome.rates.cpu = static_cast<double>(report.tasks.cpu) / report.cpu_end_seconds;
  }
  for (unsigned gpu = 0; gpu < feeders_.size(); ++gpu) {
    const Pace pace = progress_.pace_of_gpu(gpu);
    if (pace.seconds <= 0) continue;
    outcome.rates.gpu +=
        static_cast<double>(pace.done) / pace.seconds / static_cast<double>(feeders_.size());
  }
  return outcome;
}

void Execution::throw_failure(const std::exception_ptr& cause) const {
  try {
    std::rethrow_exception(cause);
  } catch (...) {
    if (!plan_.in_place || merged_ || dispatcher_.worklist().untouched()) throw;
    std::throw_with_nested(BufferUndefined(message_of(cause) + "; " + plan_.name +
                                           " works in place, so its buffer is now undefined"));
  }
}

}  // namespace yoke::detail
