#include "run/lease_loop.hpp"

#include "base/backoff.hpp"
#include "base/nap.hpp"
#include "run/tuning.hpp"

namespace yoke::detail {

void LeaseLoop::open(const Placement& placement, LeaseLimits limits) {
  limits_ = limits;
  staged_ = placement.staged;
  shares_a_core_ = feeder_mostly_naps(run_.plan, run_.options, placement);
  if (staged_.any()) {
    staging_.open(run_.engine.scratch, gpu_.device().pins(),
                  run_.data.slot_bytes(staged_, std::max(limits.moved, limits.resident)));
  }
  run_.dispatcher.gpu_ready();
}

void LeaseLoop::run(Channel& channel, const std::function<void()>& check) {
  bool closed = false;
  for (Backoff backoff; !run_.stop_signal.raised(); backoff.wait()) {
    if (take_back(channel)) backoff.reset();
    if (top_up(channel)) backoff.reset();
    if (!closed && run_.dispatcher.gpu_exhausted(number_) && unsent_.empty() && staging_.idle()) {
      channel.close();
      closed = true;
    }
    if (closed && channel.in_flight() == 0) return;
    check();
    const bool well_fed = !closed && staged_.none() &&
                          channel.queued_tasks() * run_.plan.task_bytes >= bytes_to_nap_on;
    // A feeder that shares a core naps. If it yielded, a worker would keep it for a whole time
    // slice.
    if (well_fed || (shares_a_core_ && !run_.dispatcher.cpu_exhausted())) {
      nap(feeder_nap);
      backoff.reset();
    }
  }
}

bool LeaseLoop::take_back(Channel& channel) {
  bool any = false;
  while (const std::optional<PendingLease> done = channel.receive()) {
    gpu_.device().step("receive");
    run_.progress.gpu_finished(number_, done->tasks);
    run_.record(Activity::Kind::work, lane_, done->tasks, done->claimed);
    if (staged_.any()) staging_.recycle(*done);
    resident_in_flight_ -= is_resident(*done) ? 1 : 0;
    any = true;
  }
  return any;
}

bool LeaseLoop::top_up(Channel& channel) {
  bool any = false;
  while (channel.has_room()) {
    const std::optional<PendingLease> lease = next_lease();
    if (!lease) break;
    gpu_.device().step("send");
    channel.send(*lease);
    resident_in_flight_ += is_resident(*lease) ? 1 : 0;
    any = true;
  }
  return any;
}

std::optional<PendingLease> LeaseLoop::next_lease() {
  if (staged_.any()) return staging_.take();
  LeaseLimits limits = limits_;
  // Resident leases leave the link idle, so they get one slot while there are rows to stream.
  if (resident_in_flight_ != 0 && run_.dispatcher.worklist().left_for_gpu() != 0)
    limits.resident = 0;
  if (unsent_.empty()) unsent_ = run_.dispatcher.claim_for_gpu(number_, limits);
  if (unsent_.empty()) return std::nullopt;
  const Range tasks{unsent_.begin, run_.data.slide() != nullptr ? unsent_.begin + 1 : unsent_.end};
  unsent_.begin = tasks.end;
  const Clock::time_point claimed = run_.stamp(Activity::Kind::work, lane_);
  run_.announce(lane_, tasks);
  return PendingLease{.tasks = tasks, .claimed = claimed};
}

bool LeaseLoop::stage(Lane worker) {
  if (!staging_.may_have_room()) return false;
  const auto claim = [this] { return run_.dispatcher.claim_for_gpu(number_, limits_); };
  return staging_.fill(claim, [this, worker](PendingLease& lease) {
    const GpuHold::Scope scope(GpuHold::firm());
    lease.claimed = run_.stamp(Activity::Kind::staging, worker);
    run_.announce(lane_, lease.tasks);
    run_.data.fill_slot(staged_, lease.tasks, lease.staged);
    run_.record(Activity::Kind::staging, worker, lease.tasks, lease.claimed);
  });
}

bool LeaseLoop::is_resident(const PendingLease& lease) const {
  return run_.setup.participants.is_resident(number_, lease.tasks);
}

}  // namespace yoke::detail
