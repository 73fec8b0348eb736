#include "run/feeder.hpp"

#include <spdlog/logger.h>

#include "base/backoff.hpp"
#include "base/on_exit.hpp"
#include "run/tuning.hpp"

namespace yoke::detail {

using namespace std::chrono_literals;

Feeder::Feeder(const RunState& run, Gpu& gpu, unsigned number)
    : run_(run),
      gpu_(gpu),
      number_(number),
      lane_{Side::gpu, gpu.index()},
      staging_(run, number, lane_),
      turn_(std::make_shared<WorkItem>([this] { take_turn(); })),
      report_{.index = gpu.index()} {}

void Feeder::start() { gpu_.take_turn(turn_); }

void Feeder::start_here() {
  if (!gpu_.take_turn_here(*turn_)) start();
}

void Feeder::wait() {
  // The sides mostly end close together, and sleeping would add a wake-up to the run.
  const Clock::time_point sleep_from = Clock::now() + 500us;
  for (Backoff backoff; !turn_->over(); backoff.wait()) {
    if (run_.dispatcher.exhausted(Side::gpu) || run_.alarm.raised()) turn_->withdraw();
    if (Clock::now() > sleep_from && turn_->wait_for(1ms)) return;
  }
}

void Feeder::merge() {
  for (const auto& merge : results_.merges) merge();
}

void Feeder::take_turn() noexcept {
  // A GPU that was called in before it had started may turn out not to exist.
  if (!gpu_.working() && run_.cpu_can_take_over) return run_.dispatcher.gpu_left(number_, false);
  run_.alarm.guard([this] {
    try {
      if (!gpu_.working()) throw GpuError(gpu_.why_broken());
      drive();
    } catch (const GpuError& error) {
      fail(error, std::current_exception());
    } catch (const Unsupported& error) {
      fail(error, std::current_exception());
    }
  });
  staging_.close();
  run_.dispatcher.gpu_left(number_, !report_.failure.empty());
  report_.tasks = run_.dispatcher.pace_of_gpu(number_).done;
  ended_at_ = Clock::now();
  run_.alarm.notify([this](Observer& observer) { observer.on_gpu_end(report_); });
}

void Feeder::fail(const Error& error, const std::exception_ptr& thrown) {
  staging_.close();  // So that what has been leased is final.
  if (gpu_.working() && !gpu_.device().healthy()) gpu_.mark_broken(error.what());
  if (run_.alarm.raised()) return;
  report_.failure = error.what();
  if (run_.cpu_can_take_over && (run_.plan.repeatable || !run_.dispatcher.has_leased(number_))) {
    run_.log.warn("GPU {} failed, so the CPU takes over its part of {}: {}", gpu_.index(),
                  run_.plan.name, error.what());
  } else {
    run_.alarm.raise(thrown);
  }
}

void Feeder::drive() {
  const Plan& plan = run_.plan;
  Device& device = gpu_.device();
  report_.name = device.info().name;

  // The engine may have looked before any GPU had started, when all memory counts as pageable.
  Placement placement(plan, &device.pins());
  for (const Bytes& bytes : placement.to_pin) placement.held.push_back(device.pins().pin(bytes));
  if (run_.flags != nullptr) run_.flags->pin(device.pins());
  staged_ = placement.staged;
  shares_a_core_ = feeder_mostly_naps(plan, run_.options, placement);
  lease_tasks_ = largest_launched_lease(plan, placement);

  report_.launch = choose_launch(plan, run_.options, placement);

  HostMailbox post(gpu_.mailbox());
  const std::unique_ptr<Session> session =
      device.open({run_.job, plan, run_.options, placement, report_.launch, lease_tasks_});
  // Runs before the session's destructor, which waits for the kernels.
  const OnExit stop_kernels([&] { post.abort(); });

  report_.blocks = session->blocks();

  if (report_.blocks == 0) {
    if (run_.options.launch == Launch::resident || plan.in_place) {
      throw Unsupported(plan.name + " has a LeaseBody, which cannot be resident or in place");
    }
    report_.launch = Launch::per_lease;
  }
  const bool resident = report_.launch == Launch::resident;
  if (resident) lease_tasks_ = largest_resident_lease(plan, placement, report_.blocks);
  run_.log.debug("GPU {}: {} launch of {} blocks on {} memory, up to {} tasks in a lease",
                 gpu_.index(), name(report_.launch), report_.blocks, name(placement.memory),
                 lease_tasks_);
  if (staged_) staging_.open(device.pins(), lease_tasks_);
  run_.dispatcher.gpu_ready();

  Feed feed{};
  feed.mailbox = &post.mailbox();
  feed.flags = run_.flags != nullptr ? static_cast<Word*>(run_.flags->data()) : nullptr;
  feed.resident = resident;
  feed.staged = staged_;
  feed.input = static_cast<const char*>(plan.input.data);
  feed.task_bytes = plan.task_bytes;
  feed.input_bytes = plan.input.size;
  if (resident) {
    drive_resident(*session, post, feed);
  } else {
    drive_per_lease(*session, post, feed);
  }
  if (run_.alarm.raised()) return;
  results_ = session->collect_results();
  report_.kernel_seconds = results_.kernel_seconds;
  report_.flag_wait_seconds = results_.wait_seconds;
}

// Any CUDA call may block until the kernel has ended: a launch does under CUDA_LAUNCH_BLOCKING, and
// others do behind a cudaFree or a module load on some other thread. So this thread makes the
// calls, and the companion does the feeding.
void Feeder::drive_resident(Session& session, HostMailbox& post, Feed feed) {
  ResidentChannel channel(post, feed.task_bytes,
                          staged_ ? staging_.slots() : resident_window(run_.plan));
  std::atomic<bool> kernel_gone{false};
  std::exception_ptr feeding_error;
  const auto feeding = std::make_shared<WorkItem>([&] {
    try {
      bool last_round = false;
      pump(channel, [&] {
        post.beat();
        post.check();
        if (last_round) throw GpuError("the resident kernel ended with work left");
        // Its last tasks may have been done since they were last looked at.
        last_round = kernel_gone.load();
      });
    } catch (...) {
      feeding_error = std::current_exception();
    }
    if (feeding_error || run_.alarm.raised()) post.abort();
  });
  gpu_.accompany(feeding);
  {
    const OnExit join([&] {
      kernel_gone = true;
      feeding->wait();
    });
    session.launch(0, feed);
    session.close();
    // A kernel need not start until its stream is queried, and a fault shows only there.
    for (Backoff backoff; !session.ended(0); backoff.wait()) {
      if (!feeding->wait_for(1ms)) backoff.reset();
    }
  }
  if (feeding_error) std::rethrow_exception(feeding_error);
}

void Feeder::drive_per_lease(Session& session, HostMailbox& post, const Feed& feed) {
  PerLeaseChannel channel(session, post, feed);
  if (!run_.plan.in_place) return pump(channel, [] {});

  // These kernels wait on tile flags, perhaps while this thread is blocked in a launch.
  WorkItem finished([] {});
  const auto beating = std::make_shared<WorkItem>([&] {
    while (!finished.wait_for(5ms)) {
      post.beat();
      if (run_.alarm.raised()) post.abort();
    }
  });
  gpu_.accompany(beating);
  const OnExit join([&] {
    finished.run();
    if (!beating->withdraw()) beating->wait();
  });
  pump(channel, [] {});
}

/// Keeps the channel full until the GPU has done its share, or the alarm is raised.
template <class Check>
void Feeder::pump(Channel& channel, Check&& check) {
  bool closed = false;
  for (Backoff backoff; !run_.alarm.raised(); backoff.wait()) {
    while (const std::optional<PendingLease> done = channel.receive()) {
      gpu_.device().step("receive");
      run_.dispatcher.gpu_finished(number_, done->tasks);
      run_.record(Activity::Kind::work, lane_, done->tasks, done->claimed);
      if (staged_) staging_.recycle(*done);
      backoff.reset();
    }
    while (channel.has_room()) {
      const std::optional<PendingLease> lease = next_lease();
      if (!lease) break;
      gpu_.device().step("send");
      channel.send(*lease);
      backoff.reset();
    }
    if (!closed && run_.dispatcher.exhausted(Side::gpu) && staging_.idle()) {
      channel.close();
      closed = true;
    }
    if (closed && channel.in_flight() == 0) return;
    check();
    const bool well_fed =
        !closed && !staged_ && channel.queued_tasks() * run_.plan.task_bytes >= bytes_to_nap_on;
    // To yield a core that it shares would lose it for a worker's whole time slice.
    if (well_fed || (shares_a_core_ && !run_.dispatcher.exhausted(Side::cpu))) {
      std::this_thread::sleep_for(feeder_nap);
      backoff.reset();
    }
  }
}

std::optional<PendingLease> Feeder::next_lease() {
  if (staged_) return staging_.take();
  const Range tasks = run_.dispatcher.claim_for_gpu(number_, lease_tasks_);
  if (tasks.empty()) return std::nullopt;
  const Clock::time_point claimed = run_.stamp();
  run_.announce(lane_, tasks);
  return PendingLease{tasks, static_cast<const char*>(input_of(run_.plan, tasks).data), claimed};
}

}  // namespace yoke::detail
