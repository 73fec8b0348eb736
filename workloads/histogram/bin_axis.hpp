// The first half of a histogram: which bin a sample is in. An axis knows nothing of weights, masks
// or tables. It gives each sample a *place* in a row, so axes combine by strides, as groups do.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "histogram/edges.hpp"
#include "histogram/group_cursor.hpp"
#include "histogram/slot_map.hpp"

namespace yoke::detail {

using AnySlotMap =
    std::variant<CellMap<std::uint8_t>, CellMap<std::uint16_t>, CellMap<std::uint32_t>,
                 CellMap<std::uint64_t>, EdgeMap<std::uint16_t>, EdgeMap<std::uint32_t>,
                 EdgeMap<std::int32_t>, EdgeMap<std::uint64_t>, EdgeMap<std::int64_t>,
                 EdgeMap<float>, EdgeMap<double>, DigitMap>;

/// The integers from `first` up to `end`, in cells of 2^shift.
struct IntegerCells {
  Int128 first;
  Int128 end;
  unsigned shift = 0;
  bool is_closed = false;  ///< `end` itself is in the last cell.
  bool are_bins = false;   ///< Each is known to be one bin.

  /// How many cells it takes to cover the integers below `value`.
  [[nodiscard]] Int128 up_to(Int128 value) const { return -((first - value) >> shift); }
};

class BinAxis {
 public:
  /// With no edges, which only 8- and 16-bit samples allow, there is a slot for each value. Bytes
  /// always have one for each. A slot is its own place, unless there is to be a `place_per_bin`.
  /// Only the speed depends on how many `samples` there are to be.
  BinAxis(DType dtype, const BinEdges& edges, bool place_per_bin = false,
          std::uint64_t samples = ~std::uint64_t{0});
  /// A place for each of the first `bins` integers.
  static BinAxis counting(DType dtype, std::uint32_t bins);
  /// The prefixes must outlive it.
  BinAxis(DType dtype, const DigitMap& digits)
      : dtype_(dtype), map_(digits), slots_(digits.slots()) {}

  [[nodiscard]] const AnySlotMap& map() const { return map_; }
  [[nodiscard]] bool by_digits() const { return std::holds_alternative<DigitMap>(map_); }
  [[nodiscard]] std::size_t sample_bytes() const { return size_of(dtype_); }
  [[nodiscard]] std::uint32_t slots() const { return slots_; }
  /// The place of each slot. Empty if each is its own.
  [[nodiscard]] std::span<const std::uint32_t> places() const { return places_; }
  [[nodiscard]] std::uint32_t row_size() const {
    return places_.empty() ? slots_ : places_.back() + 1;
  }

  [[nodiscard]] std::uint32_t cells() const { return row_size() - outer_slots; }

  /// Writes the place of each sample of a batch, of which the first is at the `cursor`.
  void find(const std::byte* samples, GroupCursor cursor, std::span<std::uint32_t> found) const;

  /// The first place that is not below an edge; for the last edge, the first that is above it.
  [[nodiscard]] std::uint64_t first_place(std::size_t edge, const BinEdges& edges) const;
  [[nodiscard]] std::vector<std::uint32_t> first_places(const BinEdges& edges) const;
  /// The places of some bins. The first and last bins also have those that lie beyond them.
  [[nodiscard]] Range places_of(Range bins, const BinEdges& edges) const;
  /// The lowest and highest value counted in `row`, where there is a place for each value.
  [[nodiscard]] Interval extent(std::span<const std::uint64_t> row) const;

 private:
  BinAxis(DType dtype, const IntegerCells& cells, std::uint32_t count);

  DType dtype_;
  std::optional<IntegerCells> cells_;
  AnySlotMap map_;
  std::shared_ptr<void> stored_edges_;  ///< The vector that an EdgeMap points into.
  std::uint32_t slots_ = 0;
  std::vector<std::uint32_t> places_;
};

}  // namespace yoke::detail
