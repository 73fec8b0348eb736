// The shape of an array.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>

#include "yoke/range.hpp"

namespace yoke {

/// The lengths of one to four axes, as `{rows, cols}`. The last axis is the contiguous one, and a
/// "row" is all that shares one index of the first.
class Extents {
 public:
  Extents() = default;
  template <std::integral... Length>
    requires(sizeof...(Length) >= 1 && sizeof...(Length) <= max_axes)
  Extents(Length... lengths)  // NOLINT(*-explicit-*)
      : lengths_{static_cast<std::uint64_t>(lengths)...}, rank_(sizeof...(Length)) {}

  [[nodiscard]] unsigned rank() const { return rank_; }
  /// 1 for an axis past the last.
  std::uint64_t operator[](unsigned axis) const { return axis < rank_ ? lengths_.at(axis) : 1; }
  /// The number of elements.
  [[nodiscard]] std::uint64_t size() const { return (*this)[0] * row_size(); }
  /// The number in one row.
  [[nodiscard]] std::uint64_t row_size() const { return (*this)[1] * (*this)[2] * (*this)[3]; }
  [[nodiscard]] Extents with_rows(std::uint64_t rows) const {
    Extents changed = *this;
    changed.lengths_[0] = rows;
    return changed;
  }

  bool operator==(const Extents&) const = default;

 private:
  std::array<std::uint64_t, max_axes> lengths_{};
  unsigned rank_ = 1;
};

}  // namespace yoke
