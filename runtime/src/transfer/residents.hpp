// The Arrays that have a window on one GPU, in the order in which they give way.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>

#include "transfer/array_state.hpp"
#include "transfer/use_pattern.hpp"

namespace yoke::detail {

/// First come those that are not expected again, and then the one whose next use is furthest off.
/// Going by the last use instead would evict each array of a cycle just before its turn.
///
/// No call takes time in proportion to the number of Arrays. The caller serializes them.
class Residents {
 public:
  explicit Residents(unsigned gpu) : gpu_(gpu) {}

  /// The bytes in all their windows.
  [[nodiscard]] std::uint64_t held() const { return held_; }

  /// Time is counted in runs.
  void begin_run() { ++now_; }
  void want(ArrayState& array);
  /// These two are those of ArrayState, for an Array that has been wanted.
  void attach(ArrayState& array, Range window, std::unique_ptr<DeviceMemory> memory);
  bool evict(ArrayState& array, unsigned users, const TransferSink& sink);
  /// It has been destroyed.
  void forget(const ArrayState* array);

  /// Evicts one that no run is using. False if there is none.
  bool evict_one(const TransferSink& sink);
  /// The bytes in the windows of those that no run is using. It stops counting at `enough`.
  [[nodiscard]] std::uint64_t idle_bytes(std::uint64_t enough) const;

 private:
  struct Entry;
  using Order = std::multimap<std::uint64_t, Entry*>;
  struct Entry {
    std::weak_ptr<ArrayState> array;
    UsePattern uses;
    std::uint64_t bytes = 0;  ///< It is in the two orders unless this is 0.
    Order::iterator in_expiries;
    Order::iterator in_next_uses;
  };

  void set_bytes(Entry& entry, std::uint64_t bytes);
  /// Visits them in order until `visit` returns true, after which it looks at none.
  bool find_first(const std::function<bool(ArrayState&, const Entry&)>& visit) const;

  unsigned gpu_;
  std::uint64_t now_ = 0;
  std::uint64_t held_ = 0;
  std::unordered_map<const ArrayState*, Entry> entries_;  ///< All that have ever been wanted.
  Order expiries_;
  Order next_uses_;
};

}  // namespace yoke::detail
