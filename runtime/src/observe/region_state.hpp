// Where a dump falls in the latest run, and whether that is too early.
#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "observe/rows.hpp"
#include "observe/run_counters.hpp"

namespace yoke::detail {

/// Not thread-safe.
class RegionState {
 public:
  void begin(const Region& region, std::uint64_t work_id);
  void grow(std::uint64_t tasks, bool last) {
    tasks_ += tasks;
    growing_ = !last;
  }
  void pass(SyncPoint point) { passed_.set(static_cast<std::size_t>(point)); }
  void end() { open_ = false; }

  /// The fields of a dump but its rows.
  [[nodiscard]] StatsDump heading(std::optional<SyncPoint> point, const SideProgress& cpu,
                                  const SideProgress& gpu) const;
  /// The yoke.roi rows. A reset changes none of them.
  void rows(DumpBuilder& out, const StatsDump& heading, const SideProgress& cpu,
            const SideProgress& gpu) const;
  /// Names the syncs that a dump made now would lack; empty if there are none.
  [[nodiscard]] std::string warning(const StatsDump& heading, const SideProgress& cpu,
                                    const SideProgress& gpu) const;

 private:
  [[nodiscard]] bool passed(SyncPoint point) const {
    return passed_.test(static_cast<std::size_t>(point));
  }
  [[nodiscard]] bool synced() const { return !open_ || passed(SyncPoint::after_both); }
  [[nodiscard]] bool ended(const SideProgress& cpu, const SideProgress& gpu) const;
  void end_rows(DumpBuilder& out, bool complete, const SideProgress& cpu,
                const SideProgress& gpu) const;

  std::string name_;
  std::optional<std::uint64_t> work_id_;
  std::uint64_t repetition_ = 0;
  std::uint64_t tasks_ = 0;
  bool growing_ = false;
  bool emulated_ = false;
  bool open_ = false;
  Clock::time_point start_;
  std::bitset<4> passed_;
  std::map<std::string, std::uint64_t> runs_by_name_;
};

}  // namespace yoke::detail
