// How one CPU worker adds to a histogram's totals.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "histogram/fill.hpp"
#include "yoke/detail/share_out.hpp"

namespace yoke::detail {

/// Whether any other worker may be adding to the same cells. Once all have `ended`, none is.
enum class Sharing : std::uint8_t { alone, shared, ended };

/// A private table costs about as much as an atomic addition to one in so many of its cells.
inline constexpr std::uint64_t cells_per_atomic = 8;

/// What a worker counts or sums in, in its own tables.
template <class Total>
using NarrowOf = std::conditional_t<std::is_integral_v<Total>, std::uint32_t, double>;

/// A stretch of a worker's table that has yet to be added to some cells of the totals.
struct Addend {
  const void* amounts;
  Range cells;
};

/// One pass for all the workers, in which each thread has cells of its own.
template <class Total>
void add_up(std::span<const Addend> addends, std::span<Total> totals) {
  if (addends.empty()) return;
  Range all = addends.front().cells;
  std::uint64_t work = 0;
  for (const auto& [amounts, cells] : addends) {
    all = {std::min(all.begin, cells.begin), std::max(all.end, cells.end)};
    work += cells.size();
  }
  const std::uint64_t grain =
      round_up(task_count(all.size(), task_count(work, shared_out_cells / 2)), 64);
  share_out(all.size(), grain, [&](Range part) {
    for (const auto& [amounts, cells] : addends) {
      const auto* const from = static_cast<const NarrowOf<Total>*>(amounts);
      const std::uint64_t end = std::min(all.begin + part.end, cells.end);
      for (std::uint64_t cell = std::max(all.begin + part.begin, cells.begin), first = cells.begin;
           cell < end; ++cell)
        totals[cell] += from[cell - first];
    }
  });
}

/// Total is std::uint64_t for counts and double for sums. It adds straight to the totals, until it
/// has had enough samples to repay a *window*: a private copy of some cells of each plane.
template <class Total>
class Tally {
 public:
  using Narrow = NarrowOf<Total>;

  /// With `apart`, it leaves the totals alone until it finishes, so that its work can be dropped.
  Tally(std::span<Total> totals, std::size_t planes, std::size_t window_cells, bool apart)
      : totals_(totals),
        own_(apart ? totals.size() : 0),
        table_(apart ? own_ : totals),
        planes_(planes),
        window_size_(window_cells + 1) {}

  /// Says that so many samples are about to be added.
  void expect(std::uint64_t samples, Sharing sharing) {
    credit_ += sharing == Sharing::shared ? cells_per_atomic * samples : samples / 16;
    const std::size_t bytes = window_size_ * planes_ * sizeof(Narrow);
    if (!window_.empty() || credit_ < window_size_ || bytes > most_window_bytes) return;
    copy_step_ = bytes * window_copies <= cached_bytes ? window_size_ * planes_ : 0;
    window_.resize(window_size_ * planes_ + (window_copies - 1) * copy_step_);
  }

  /// Adds `amount(i)` to cell `places[i] - 1` after the `first` of a plane, unless that place is 0.
  template <class Amount>
  void add(std::size_t plane, std::size_t first, std::span<const std::uint32_t> places,
           Amount amount, Sharing sharing) {
    if (!window_.empty()) return add_to_window(&window_[plane * window_size_], places, amount);
    Total* const cells = &table_[plane * (table_.size() / planes_) + first];
    if (sharing == Sharing::shared || window_size_ * sizeof(Total) > near_bytes) {
      for (const std::uint32_t place : places) __builtin_prefetch(cells + place, 1);
    }
    if (sharing != Sharing::shared) {
      Total left_out = 0;  // It takes the place of a branch that a mask would have mispredicted.
      for (std::size_t at = 0; at < places.size(); ++at)
        *(places[at] != 0 ? cells + places[at] - 1 : &left_out) += amount(at);
      return;
    }
    // One addition for each run of equal places, or flat data would have every worker on one line.
    Total sum = 0;
    for (std::size_t at = 0; at < places.size(); ++at) {
      sum += amount(at);
      if (at + 1 < places.size() && places[at + 1] == places[at]) continue;
      if (places[at] != 0) add_shared(cells[places[at] - 1], sum);
      sum = 0;
    }
  }

  /// Adds `amounts` to the cells from `first` on, and zeroes them. Once the workers have ended it
  /// leaves them as they are, and a long stretch is only put among the addends().
  void take(std::span<Narrow> amounts, std::size_t first, Sharing sharing) {
    if (sharing == Sharing::ended && own_.empty() && amounts.size() >= least_addend) {
      addends_.push_back({amounts.data(), {first, first + amounts.size()}});
      return;
    }
    Total* const cells = table_.data() + first;
    if (sharing == Sharing::shared) {
      for (std::size_t at = 0; at < amounts.size(); ++at) add_shared(cells[at], amounts[at]);
    } else {
      for (std::size_t at = 0; at < amounts.size(); ++at) cells[at] += amounts[at];
    }
    if (sharing != Sharing::ended) std::ranges::fill(amounts, 0);
  }

  [[nodiscard]] std::span<const Addend> addends() const { return addends_; }

  /// Adds the window's copies to the first.
  void gather() {
    if (!std::exchange(is_scattered_, false)) return;
    for (std::size_t copy = 1; copy_step_ != 0 && copy < window_copies; ++copy) {
      for (std::size_t at = 0; at < copy_step_; ++at) {
        window_[at] += std::exchange(window_[copy * copy_step_ + at], 0);
      }
    }
  }

  /// Empties the window, which stands at the cell `first` of each plane.
  void flush(std::size_t first, Sharing sharing) {
    if (window_.empty()) return;
    gather();
    for (std::size_t plane = 0; plane < planes_; ++plane) {
      take(std::span(window_).subspan(plane * window_size_ + 1, window_size_ - 1),
           plane * (table_.size() / planes_) + first, sharing);
    }
  }

  /// No worker may be running.
  void finish() {
    for (std::size_t cell = 0; cell < own_.size(); ++cell) totals_[cell] += own_[cell];
  }

 private:
  static constexpr std::size_t least_addend = 1024;
  // Copies keep an addition from waiting for the one before it, but they must share the cache.
  static constexpr std::size_t window_copies = 4;
  static constexpr std::size_t cached_bytes = 33 << 10;
  /// The second-level cache holds so many, and is too near to repay a prefetch.
  static constexpr std::size_t near_bytes = 512 << 10;
  static constexpr std::size_t most_window_bytes = (8 << 20) + 1024;

  template <class Amount>
  void add_to_window(Narrow* window, std::span<const std::uint32_t> places, Amount amount) {
    is_scattered_ = true;
    const std::size_t step = copy_step_;
    std::size_t at = 0;
    for (; at + window_copies <= places.size(); at += window_copies) {
      for (std::size_t copy = 0; copy < window_copies; ++copy) {
        window[copy * step + places[at + copy]] += amount(at + copy);
      }
    }
    for (; at < places.size(); ++at) window[places[at]] += amount(at);
  }

  static void add_shared(Total& cell, Total amount) {
    // Relaxed: the totals are read only after the workers have joined.
    if (amount != 0) std::atomic_ref(cell).fetch_add(amount, std::memory_order_relaxed);
  }

  std::span<Total> totals_;
  std::vector<Total> own_;
  std::span<Total> table_;
  std::size_t planes_;
  std::size_t window_size_;  ///< Of a plane, whose first entry takes what is to be left out.
  std::size_t copy_step_ = 0;
  std::vector<Narrow> window_;
  bool is_scattered_ = false;
  std::vector<Addend> addends_;
  std::uint64_t credit_ = 0;
};

}  // namespace yoke::detail
