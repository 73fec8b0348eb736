// What every part of a Stats uses to turn its counters into the rows of a dump.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "yoke/stats.hpp"

namespace yoke::detail {

inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// One pass over the counters. Reading and clearing are a single step for each counter, so that
/// dump_reset loses no update; a plain reset is the same pass, and makes no rows.
class Readout {
 public:
  enum class Purpose : std::uint8_t { dump, dump_reset, reset };

  explicit Readout(Purpose purpose) : purpose_(purpose) {
    if (purpose != Purpose::reset) rows_.reserve(usual_rows);
  }

  /// Relaxed: a counter publishes nothing but itself.
  template <class T>
  T take(std::atomic<T>& counter, T cleared = {}) const {
    return purpose_ != Purpose::dump ? counter.exchange(cleared, std::memory_order_relaxed)
                                     : counter.load(std::memory_order_relaxed);
  }

  template <class Number>
  void row(StatInfo info, Number value) {
    if (purpose_ != Purpose::reset) rows_.push_back({std::move(info), static_cast<double>(value)});
  }
  /// The same from the parts of a name, for the many rows of the lanes.
  void row(std::string_view prefix, std::string_view name, std::string_view description,
           std::string_view unit, double value);
  /// `info.name::label`.
  void part(const StatInfo& info, const std::string& label, double value);
  /// One such row for each label, with its share of them all. Returns their sum.
  double shares(const StatInfo& info, std::span<const std::string> labels,
                std::span<const double> values);
  /// A vector of the two sides, with its total.
  void by_side(const StatInfo& info, std::uint64_t cpu, std::uint64_t gpu);
  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  /// Moves the rows from `middle` on in front of those from `first` on.
  void rotate(std::size_t first, std::size_t middle);

  [[nodiscard]] std::vector<StatRow> rows() && { return std::move(rows_); }

 private:
  static constexpr std::size_t usual_rows = 256;

  Purpose purpose_;
  std::vector<StatRow> rows_;
};

inline double in_seconds(Clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace yoke::detail
