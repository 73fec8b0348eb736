// How pageable input reaches a GPU: CPU workers copy each lease into a small pinned slot.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "run/channel.hpp"
#include "run/run_state.hpp"

namespace yoke::detail {

class Staging {
 public:
  /// `gpu` numbers it for the dispatcher, and `lane` for the observers.
  Staging(const RunState& run, unsigned gpu, Lane lane) : run_(run), gpu_(gpu), lane_(lane) {}

  // For the feeder.
  void open(PinTable& pins, std::uint64_t lease_tasks);
  /// No claim is made for the GPU after this returns.
  void close();
  [[nodiscard]] std::size_t slots() const { return slots_; }
  /// A lease whose input is in its slot.
  std::optional<PendingLease> take();
  void recycle(const PendingLease& lease);
  /// Whether no slot is being filled or waiting to be taken.
  [[nodiscard]] bool idle();

  /// For a worker: claims a lease on the GPU's behalf and fills a slot. False if it could not.
  bool fill(Lane worker);

 private:
  const RunState& run_;
  unsigned gpu_;
  Lane lane_;
  std::uint64_t lease_tasks_ = 0;
  std::size_t slots_ = 0;
  ScratchPool::Loan memory_;

  // Hints that keep pollers off the mutex. Relaxed: the mutex orders the slots' contents.
  std::atomic<bool> has_free_{false};
  std::atomic<bool> has_filled_{false};

  std::mutex mutex_;
  bool open_ = false;
  std::vector<char*> free_;  ///< A stack, so that the slots in use stay in cache.
  std::deque<PendingLease> filled_;
  std::size_t filling_ = 0;
};

}  // namespace yoke::detail
