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

void PerLeaseChannel::send(const PendingLease& lease) {
  unsigned slot = 0;
  while (std::ranges::count(launches_, slot, &InFlight::slot) != 0) ++slot;
  args_.lease = lease.tasks;
  transfers_.bring_in(slot, lease.tasks, lease.staged, args_);
  session_.launch(slot, args_);
  launches_.push_back({lease, slot});
}

std::optional<PendingLease> PerLeaseChannel::receive() {
  // A window's oldest rows must have gone back before a later lease can have their place.
  const auto done = std::ranges::find_if(launches_, [this](InFlight& each) {
    each.done = each.done || advance(each);
    return each.done && (!transfers_.slides() || &each == launches_.data());
  });
  if (done == launches_.end()) return std::nullopt;
  const PendingLease lease = done->lease;
  transfers_.finish(done->slot, lease.tasks, lease.claimed);
  launches_.erase(done);
  return lease;
}

/// Whether it is done.
bool PerLeaseChannel::advance(InFlight& launch) {
  if (launch.copying_back) return session_.copied_out(launch.slot);
  transfers_.watch(launch.slot);
  const bool ended = session_.ended(launch.slot);
  mailbox_.check();  // A launch also ends when its blocks give up.
  if (!ended) return false;
  launch.copying_back = transfers_.send_back(launch.slot);
  return !launch.copying_back;
}

std::uint64_t PerLeaseChannel::queued_tasks() const {
  if (transfers_.copies_back()) return 0;
  std::uint64_t tasks = 0;
  for (std::size_t each = 1; each < launches_.size(); ++each)
    tasks += launches_[each].lease.tasks.size();
  return tasks;
}

PersistentChannel::PersistentChannel(HostMailbox& mailbox, Transfers& transfers,
                                     const JobData& data, std::size_t window)
    : mailbox_(mailbox.mailbox()), transfers_(transfers), data_(data), window_(window) {
  std::ranges::fill(mailbox_.orders, 0);
  std::ranges::fill(mailbox_.done, 0);
}

bool PersistentChannel::has_room() {
  // A kernel that has not started may be queued behind anything, so it gets no task that others
  // could come to wait for.
  return in_flight() < window_ && issued_ - received_ + max_lease <= Mailbox::capacity &&
         HostMailbox::word(mailbox_.started).load(std::memory_order_relaxed) != 0;
}

void PersistentChannel::send(const PendingLease& lease) {
  for (std::uint64_t task = lease.tasks.begin; task < lease.tasks.end; ++task, ++issued_) {
    const std::uint64_t entry = issued_ % Mailbox::capacity;
    if (lease.staged != nullptr) {
      const auto store = [](Word& word, const void* address) {
        HostMailbox::word(word).store(reinterpret_cast<Word>(address), std::memory_order_relaxed);
      };
      store(mailbox_.inputs[entry], data_.input({task, task + 1}, *lease.staged).data);
      store(mailbox_.slots[entry], lease.staged);
    }
    // Release: a block reads the input's address, and the staged input, once it sees the order.
    HostMailbox::word(mailbox_.orders[entry])
        .store(Mailbox::order_for(issued_, task), std::memory_order_release);
  }
  leases_.push_back(lease);
}

std::optional<PendingLease> PersistentChannel::receive() {
  if (leases_.empty()) return std::nullopt;
  const PendingLease oldest = leases_.front();
  for (const std::uint64_t end = received_ + oldest.tasks.size(); finished_ < end; ++finished_) {
    // Acquire: the ring entry and the staging slot are written again after this.
    const Word done = HostMailbox::word(mailbox_.done[finished_ % Mailbox::capacity])
                          .load(std::memory_order_acquire);
    if (done != finished_ + 1) return std::nullopt;
  }
  received_ = finished_;
  leases_.pop_front();
  transfers_.finish(0, oldest.tasks, oldest.claimed);
  return oldest;
}

std::uint64_t PersistentChannel::queued_tasks() const {
  return leases_.empty() ? 0 : issued_ - received_ - leases_.front().tasks.size();
}

void PersistentChannel::close() {
  // Relaxed: a block leaves only if its ticket is past the end, and then reads no order.
  HostMailbox::word(mailbox_.end).store(issued_, std::memory_order_relaxed);
}

}  // namespace yoke::detail
