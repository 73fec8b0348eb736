// The shape of an array.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>

namespace yoke {

/// The lengths of one to three axes, as `{rows, cols}`. The last axis is the contiguous one, and a
/// "row" is all that shares one index of the first.
class Extents {
 public:
  Extents() = default;
  template <std::integral... Length>
    requires(sizeof...(Length) >= 1 && sizeof...(Length) <= 3)
  Extents(Length... lengths)  // NOLINT(*-explicit-*)
      : lengths_{static_cast<std::uint64_t>(lengths)...}, rank_(sizeof...(Length)) {}

  [[nodiscard]] unsigned rank() const { return rank_; }
  /// 1 for an axis past the last.
  std::uint64_t operator[](unsigned axis) const { return axis < rank_ ? lengths_.at(axis) : 1; }
  /// The number of elements.
  [[nodiscard]] std::uint64_t size() const { return (*this)[0] * (*this)[1] * (*this)[2]; }
  [[nodiscard]] Extents with_rows(std::uint64_t rows) const {
    Extents changed = *this;
    changed.lengths_[0] = rows;
    return changed;
  }

  bool operator==(const Extents&) const = default;

 private:
  std::array<std::uint64_t, 3> lengths_{};
  unsigned rank_ = 1;
};

}  // namespace yoke
