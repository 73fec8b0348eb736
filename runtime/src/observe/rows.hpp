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
class DumpBuilder {
 public:
  enum class Purpose : std::uint8_t { dump, dump_reset, reset };

  /// `spare` is an earlier dump's rows. Writing over their strings saves hundreds of allocations.
  explicit DumpBuilder(Purpose purpose, std::vector<StatRow> spare = {})
      : purpose_(purpose), rows_(std::move(spare)) {}

  [[nodiscard]] bool clears() const { return purpose_ != Purpose::dump; }

  /// Relaxed: a counter publishes nothing but itself.
  template <class T>
  T take(std::atomic<T>& counter, T cleared = {}) const {
    return clears() ? counter.exchange(cleared, std::memory_order_relaxed)
                    : counter.load(std::memory_order_relaxed);
  }

  template <class Number>
  void row(const StatInfo& info, Number value) {
    row(info.name, {}, info.description, info.unit, static_cast<double>(value));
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
  [[nodiscard]] std::size_t size() const { return used_; }
  /// Moves the rows from `middle` on in front of those from `first` on.
  void rotate(std::size_t first, std::size_t middle);

  [[nodiscard]] std::vector<StatRow> rows() && {
    rows_.resize(used_);
    return std::move(rows_);
  }

 private:
  Purpose purpose_;
  std::vector<StatRow> rows_;
  std::size_t used_ = 0;
};

}  // namespace yoke::detail
