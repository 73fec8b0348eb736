#include "run/channel.hpp"

#include <algorithm>

namespace yoke::detail {

HostMailbox::HostMailbox(Mailbox& mailbox) : mailbox_(mailbox) {
  mailbox.heartbeat = mailbox.abort = mailbox.started = mailbox.gave_up = 0;
  mailbox.end = Mailbox::open;
}

void HostMailbox::check() const {
  switch (static_cast<GaveUp>(word(mailbox_.gave_up).load(std::memory_order_relaxed))) {
    case GaveUp::no:
      return;
    case GaveUp::aborted:
      throw GpuError("the kernel was aborted");
    case GaveUp::no_heartbeat:
      throw GpuError("the kernel gave up waiting, because its feeder's heartbeat had stopped");
    case GaveUp::broke_flag_rules:
      throw GpuError(
          "the GPU body broke the rules of the tile flags: they need an in_place plan, and each "
          "task must publish, before it waits, and wait only on earlier tasks");
  }
}

std::optional<PendingLease> Channel::receive() {
  if (in_flight_.empty() || !is_done(in_flight_.front())) return std::nullopt;
  const PendingLease lease = in_flight_.front();
  in_flight_.pop_front();
  return lease;
}

std::uint64_t Channel::queued_tasks() const {
  std::uint64_t tasks = 0;
  for (std::size_t lease = 1; lease < in_flight_.size(); ++lease)
    tasks += in_flight_[lease].tasks.size();
  return tasks;
}

void PerLeaseChannel::dispatch(const PendingLease& lease) {
  feed_.lease = lease.tasks;
  feed_.input = lease.input;
  session_.launch(static_cast<unsigned>(sent_ % lease_slots), feed_);
  ++sent_;
}

bool PerLeaseChannel::is_done(const PendingLease& /*oldest*/) {
  const bool ended = session_.ended(static_cast<unsigned>((sent_ - in_flight()) % lease_slots));
  post_.check();  // A launch also ends when its blocks give up.
  return ended;
}

ResidentChannel::ResidentChannel(HostMailbox& post, std::uint64_t task_bytes, std::size_t window)
    : mailbox_(post.mailbox()), task_bytes_(task_bytes), window_(window) {
  std::ranges::fill(mailbox_.orders, 0);
  std::ranges::fill(mailbox_.done, 0);
}

bool ResidentChannel::has_room() {
  // A kernel that has not started may be queued behind anything, so it gets no task that others
  // could come to wait for.
  return in_flight() < window_ && issued_ - received_ + max_lease <= Mailbox::capacity &&
         HostMailbox::word(mailbox_.started).load(std::memory_order_relaxed) != 0;
}

void ResidentChannel::dispatch(const PendingLease& lease) {
  auto input = reinterpret_cast<Word>(lease.input);
  for (std::uint64_t task = lease.tasks.begin; task < lease.tasks.end; ++task, ++issued_) {
    const std::uint64_t entry = issued_ % Mailbox::capacity;
    HostMailbox::word(mailbox_.inputs[entry]).store(input, std::memory_order_relaxed);
    // Release: a block reads the input's address, and the staged input, once it sees the order.
    HostMailbox::word(mailbox_.orders[entry])
        .store(Mailbox::order_for(issued_, task), std::memory_order_release);
    input += task_bytes_;
  }
}

bool ResidentChannel::is_done(const PendingLease& oldest) {
  for (const std::uint64_t end = received_ + oldest.tasks.size(); finished_ < end; ++finished_) {
    // Acquire: the ring entry and the staging slot are written again after this.
    const Word done = HostMailbox::word(mailbox_.done[finished_ % Mailbox::capacity])
                          .load(std::memory_order_acquire);
    if (done != finished_ + 1) return false;
  }
  received_ = finished_;
  return true;
}

void ResidentChannel::close() {
  // Relaxed: a block leaves only if its ticket is past the end, and then reads no order.
  HostMailbox::word(mailbox_.end).store(issued_, std::memory_order_relaxed);
}

}  // namespace yoke::detail
