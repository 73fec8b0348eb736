#include "transfer/staging.hpp"

#include <algorithm>

#include "yoke/gpu.hpp"

namespace yoke::detail {
namespace {

// More slots let more workers copy at once; fewer stay in the last-level cache for the GPU to read.
constexpr std::uint64_t staging_bytes = 32 << 20;
constexpr std::uint64_t most_slots = 32;

}  // namespace

void Staging::open(ScratchPool& pool, PinTable& pins, std::uint64_t slot_bytes) {
  slots_ = std::clamp<std::uint64_t>(staging_bytes / slot_bytes, lease_slots + 1, most_slots);
  memory_ = pool.borrow(slots_ * slot_bytes);
  memory_->pin(pins);

  const std::scoped_lock lock(mutex_);
  for (std::size_t slot = 0; slot < slots_; ++slot) {
    free_.push_back(reinterpret_cast<Origins*>(displace(memory_->data(), slot * slot_bytes)));
  }
  open_ = true;
  has_free_.store(true, std::memory_order_relaxed);
}

void Staging::close() {
  const std::scoped_lock lock(mutex_);
  open_ = false;
  has_free_.store(false, std::memory_order_relaxed);
}

bool Staging::fill(const std::function<Range()>& claim,
                   const std::function<void(PendingLease&)>& copy) {
  std::unique_lock lock(mutex_);
  if (!open_ || free_.empty()) return false;
  const Range tasks = claim();
  if (tasks.empty()) return false;
  PendingLease lease{tasks, free_.back(), {}};
  free_.pop_back();
  has_free_.store(!free_.empty(), std::memory_order_relaxed);
  ++filling_;
  lock.unlock();

  copy(lease);

  lock.lock();
  --filling_;
  filled_.push_back(lease);
  has_filled_.store(true, std::memory_order_relaxed);
  return true;
}

std::optional<PendingLease> Staging::take() {
  if (!has_filled_.load(std::memory_order_relaxed)) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  const PendingLease lease = filled_.front();
  filled_.pop_front();
  has_filled_.store(!filled_.empty(), std::memory_order_relaxed);
  return lease;
}

void Staging::recycle(const PendingLease& lease) {
  const std::scoped_lock lock(mutex_);
  free_.push_back(lease.staged);
  has_free_.store(open_, std::memory_order_relaxed);
}

bool Staging::idle() {
  const std::scoped_lock lock(mutex_);
  return filling_ == 0 && filled_.empty();
}

}  // namespace yoke::detail
