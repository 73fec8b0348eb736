// How pageable or streamed data reaches a GPU: CPU workers copy each lease into a small pinned
// slot.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "memory/scratch_pool.hpp"
#include "transfer/job_data.hpp"
#include "yoke/observer.hpp"

namespace yoke::detail {

/// A lease on its way through a feeder.
struct PendingLease {
  Range tasks;
  Origins* staged = nullptr;  ///< The start of its staging slot, if it has one.
  Clock::time_point claimed;
};

class Staging {
 public:
  // For the feeder.
  void open(ScratchPool& pool, PinTable& pins, std::uint64_t slot_bytes);
  /// No claim is made for the GPU after this returns.
  void close();
  [[nodiscard]] std::size_t slots() const { return slots_; }
  /// A lease whose input is in its slot.
  std::optional<PendingLease> take();
  void recycle(const PendingLease& lease);
  /// Whether no slot is being filled or waiting to be taken.
  [[nodiscard]] bool idle();

  // For a worker.
  [[nodiscard]] bool may_have_room() const { return has_free_.load(std::memory_order_relaxed); }
  /// If a slot is free, gets a lease from `claim` and has `copy` fill the slot. False if not.
  bool fill(const std::function<Range()>& claim, const std::function<void(PendingLease&)>& copy);

 private:
  std::size_t slots_ = 0;
  ScratchPool::Handle memory_;

  // Hints that keep pollers off the mutex. Relaxed: the mutex orders the slots' contents.
  std::atomic<bool> has_free_{false};
  std::atomic<bool> has_filled_{false};

  std::mutex mutex_;
  bool open_ = false;
  std::vector<Origins*> free_;  ///< A stack, so that the slots in use stay in cache.
  std::deque<PendingLease> filled_;
  std::size_t filling_ = 0;
};

}  // namespace yoke::detail
