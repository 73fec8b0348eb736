#include "run/feeder.hpp"

#include <spdlog/logger.h>

#include <condition_variable>
#include <mutex>

#include "base/backoff.hpp"
#include "base/on_exit.hpp"
#include "run/tuning.hpp"

namespace yoke::detail {

using namespace std::chrono_literals;

Feeder::Feeder(const RunState& run, Gpu& gpu, unsigned number)
    : run_(run),
      gpu_(gpu),
      number_(number),
      leases_(run, gpu, number),
      turn_(std::make_shared<WorkItem>([this] { take_turn(); })),
      report_{.index = gpu.index()} {
  const Memory memory = run.setup.placement.memory;
  if ((run.options.cuda_stream || memory == Memory::device) && gpu.await_start()) {
    callers_work_ = gpu.device().callers_work(run.options, memory);
  }
}

void Feeder::start() {
  join_queue();
  gpu_.take_turn(turn_);
}

void Feeder::start_here() {
  join_queue();
  if (!gpu_.take_turn_here(*turn_)) gpu_.take_turn(turn_);
}

// If another run is ahead, the CPU must not wait for this GPU's first claim. That run may be long,
// or may itself be waiting for this one.
void Feeder::join_queue() {
  if (gpu_.join_queue()) run_.dispatcher.stop_waiting_for_gpus();
  queued_ = true;
}

void Feeder::leave_queue() {
  if (queued_.exchange(false)) gpu_.leave_queue();
}

// A run that has left tasks to the GPU by choice takes them back, if another run got there first.
void Feeder::withdraw_if_needless() {
  const Participants& participants = run_.setup.participants;
  const bool chose_gpu = (run_.setup.advice || run_.job.gives_way()) &&
                         (participants.policy == Policy::gpu || participants.resident_tasks() != 0);
  const bool needless = run_.dispatcher.gpu_exhausted(number_) || run_.stop_signal.raised() ||
                        (chose_gpu && gpu_.held_against(*turn_));
  if (needless && turn_->withdraw()) leave_queue();
}

void Feeder::wait() {
  // The sides mostly end close together, and sleeping would add a wake-up to the run.
  const Clock::time_point sleep_from = Clock::now() + 500us;
  for (Backoff backoff; !turn_->over(); backoff.wait()) {
    withdraw_if_needless();
    if (Clock::now() > sleep_from && turn_->wait_for(1ms)) return;
  }
}

void Feeder::merge() {
  for (const auto& merge : results_.merges) merge();
}

void Feeder::take_turn() noexcept {
  const OnExit leave([this] { leave_queue(); });
  // A GPU that was called in before it had started may turn out not to exist.
  if (!gpu_.working() && run_.setup.cpu_can_take_over)
    return run_.dispatcher.stop_waiting_for_gpus();
  run_.stop_signal.guard([this] {
    try {
      if (!gpu_.working()) throw GpuError(gpu_.why_broken());
      drive();
    } catch (const GpuError& error) {
      fail(error, std::current_exception());
    } catch (const Unsupported& error) {
      fail(error, std::current_exception());
    }
  });
  leases_.close();
  if (!report_.failure.empty()) run_.progress.gpu_failed(number_);
  run_.dispatcher.stop_waiting_for_gpus();
  report_.tasks = run_.progress.done_by(number_);
  run_.progress.gpu_ended(number_);
  run_.stop_signal.notify([this](Observer& observer) { observer.on_gpu_end(report_); });
}

void Feeder::fail(const Error& error, const std::exception_ptr& thrown) {
  leases_.close();  // So that what has been leased is final.
  if (gpu_.working() && !gpu_.device().healthy()) gpu_.mark_broken(error.what());
  if (run_.stop_signal.raised()) return;
  report_.failure = error.what();
  if (run_.setup.cpu_can_take_over &&
      (run_.plan.repeatable || !run_.progress.has_leased(number_))) {
    run_.log().warn("GPU {} failed, so the CPU takes over its part of {}: {}", gpu_.index(),
                    run_.plan.name, error.what());
  } else {
    run_.stop_signal.raise(thrown);
  }
}

void Feeder::drive() {
  const Plan& plan = run_.plan;
  const JobData& data = run_.data;
  Device& device = gpu_.device();
  report_.name = device.info().name;

  // The planner may have looked before any GPU had started, when all memory counts as pageable.
  const Placement placement(data, &device.pins());
  report_.launch = choose_launch(data, run_.options, placement, device.info());
  const std::vector<Range>& resident = run_.setup.participants.resident;
  Transfers transfers({.data = data,
                       .gpu = gpu_.index(),
                       .resident = resident.empty() ? Range{} : resident[number_],
                       .timed = !run_.options.observers.empty(),
                       .sink = run_.transferred},
                      device.pins(), placement, report_.launch);
  if (run_.flags != nullptr) run_.flags->pin(device.pins());

  HostMailbox mailbox(gpu_.mailbox());
  LeaseLimits limits =
      launched_lease_limits(data, placement, run_.dispatcher.worklist().left_for_gpu() != 0);
  const auto borrow_pinned = [&](std::size_t size) {
    const std::shared_ptr<Scratch> scratch = run_.engine.scratch.borrow(size);
    scratch->pin(device.pins());
    return std::shared_ptr<void>(scratch, scratch->data());
  };
  const std::unique_ptr<Session> session =
      device.open({run_.job, plan, run_.options, placement.memory, report_.launch,
                   std::max(limits.moved, limits.resident),
                   useful_blocks(data, placement, device.info().multiprocessors),
                   [this] { return run_.engine.arrays->make_room(gpu_.index(), run_.transferred); },
                   borrow_pinned, callers_work_.get()});
  // Runs before the session's destructor, which waits for the kernels.
  const OnExit stop_kernels([&] { mailbox.abort(); });

  report_.blocks = session->blocks();
  if (report_.blocks == 0) {
    if (run_.options.launch == Launch::resident || plan.in_place) {
      throw Unsupported(plan.name +
                        " has a LeaseBody, which cannot run in a persistent kernel or in place");
    }
    report_.launch = Launch::per_lease;
  }
  const bool persistent = report_.launch == Launch::resident;
  if (persistent) limits = ordered_lease_limits(data, placement, report_.blocks);
  run_.log().debug("GPU {}: {} launch of {} blocks on {} memory, up to {} tasks in a lease",
                   gpu_.index(), name(report_.launch), report_.blocks, name(placement.memory),
                   limits.moved);
  transfers.open(*session, report_.launch);
  leases_.open(placement, limits);

  LaunchArgs args{};
  args.mailbox = &mailbox.mailbox();
  args.flags = run_.flags != nullptr ? static_cast<Word*>(run_.flags->data()) : nullptr;
  args.resident = persistent;
  args.staged = placement.staged.any();
  if (persistent) args.staged_uses = placement.staged.to_ullong() & ~(~0ULL << plan.uses.size());
  args.task_bytes = plan.task_bytes;
  args.input_bytes = plan.input.size;
  if (persistent) {
    drive_persistent(*session, transfers, mailbox, args);
  } else {
    drive_per_lease(*session, transfers, mailbox, args);
  }
  if (run_.stop_signal.raised()) return;
  results_ = session->collect_results();
  transfers.commit();
  report_.kernel_seconds = results_.kernel_seconds;
  report_.flag_wait_seconds = results_.wait_seconds;
}

// Any CUDA call may block until the kernel has ended: a launch does under CUDA_LAUNCH_BLOCKING, and
// others do behind a cudaFree or a module load on some other thread. So this thread makes the
// calls, and the companion does the feeding.
void Feeder::drive_persistent(Session& session, Transfers& transfers, HostMailbox& mailbox,
                              LaunchArgs args) {
  transfers.bring_in(0, {0, run_.plan.tasks}, nullptr, args);
  PersistentChannel channel(mailbox, transfers, run_.data,
                            args.staged ? leases_.staging_slots() : ordered_window(run_.plan));
  std::atomic<bool> kernel_gone{false};
  std::exception_ptr feeding_error;
  const auto feeding = std::make_shared<WorkItem>([&] {
    try {
      bool last_round = false;
      leases_.run(channel, [&] {
        mailbox.beat();
        mailbox.check();
        if (last_round) throw GpuError("the persistent kernel ended with work left");
        // Its last tasks may have been done since they were last looked at.
        last_round = kernel_gone.load();
      });
    } catch (...) {
      feeding_error = std::current_exception();
    }
    if (feeding_error || run_.stop_signal.raised()) mailbox.abort();
  });
  gpu_.accompany(feeding);
  {
    const OnExit join([&] {
      kernel_gone = true;
      feeding->wait();
    });
    session.launch(0, args);
    session.close();
    // A kernel need not start until its stream is queried, and a fault shows only there.
    for (Backoff backoff; !session.ended(0); backoff.wait()) {
      if (!feeding->wait_for(1ms)) backoff.reset();
    }
  }
  if (feeding_error) std::rethrow_exception(feeding_error);
}

void Feeder::drive_per_lease(Session& session, Transfers& transfers, HostMailbox& mailbox,
                             const LaunchArgs& args) {
  PerLeaseChannel channel(session, transfers, mailbox, args);
  if (!run_.plan.in_place) return leases_.run(channel, [] {});

  // These kernels wait on tile flags, perhaps while this thread is blocked in a launch.
  struct Pulse {
    std::mutex mutex;
    std::condition_variable stopped;
    bool has_stopped = false;
  };
  // The run does not wait for the companion to wake, which takes longer than a small job does.
  const auto pulse = std::make_shared<Pulse>();
  gpu_.accompany(std::make_shared<WorkItem>([this, &mailbox, pulse] {
    std::unique_lock lock(pulse->mutex);
    while (!pulse->stopped.wait_for(lock, 5ms, [&] { return pulse->has_stopped; })) {
      mailbox.beat();
      if (run_.stop_signal.raised()) mailbox.abort();
    }
  }));
  const OnExit stop([&] {
    const std::scoped_lock lock(pulse->mutex);
    pulse->has_stopped = true;
    pulse->stopped.notify_one();
  });
  leases_.run(channel, [] {});
}

}  // namespace yoke::detail
