// Chooses a histogram's slot map, and relates its slots to the bins.
#pragma once

#include <any>
#include <span>
#include <variant>
#include <vector>

#include "histogram/edges.hpp"
#include "histogram/slot_map.hpp"
#include "yoke/histogram.hpp"

namespace yoke::detail {

using AnySlotMap =
    std::variant<CellMap<std::uint8_t>, CellMap<std::uint16_t>, CellMap<std::uint32_t>,
                 CellMap<std::uint64_t>, EdgeMap<std::uint32_t>, EdgeMap<std::int32_t>,
                 EdgeMap<std::uint64_t>, EdgeMap<std::int64_t>, EdgeMap<float>, EdgeMap<double>>;

/// `asked`, or by default what suits the samples' memory.
std::uint64_t samples_in_task(View samples, std::uint64_t asked);

class Slots {
 public:
  /// With no edges, which only 8- and 16-bit samples allow, there is a slot for each value.
  /// Bytes always have one for each.
  Slots(DType dtype, const Edges& edges);
  Slots(const Slots&) = delete;
  Slots& operator=(const Slots&) = delete;

  [[nodiscard]] const AnySlotMap& map() const { return map_; }
  [[nodiscard]] std::size_t sample_bytes() const { return size_of(dtype_); }
  [[nodiscard]] std::uint32_t count() const { return inner_ + outer_slots; }

  /// The slots of some bins. The first and last bins also have the slots that lie beyond them.
  [[nodiscard]] Range owned_by(Range bins, const Edges& edges) const;

  /// For each slot, the one that it would be if each bin had one. Empty if that is so already.
  [[nodiscard]] std::vector<std::uint32_t> places(const Edges& edges) const;

  /// The lowest and highest value counted, where there is a slot for each value.
  [[nodiscard]] Interval extent(std::span<const std::uint64_t> table) const;

  [[nodiscard]] HistogramResult fold(std::span<const std::uint64_t> table, Edges edges) const;

 private:
  bool try_cells(const Edges& edges);
  void use_cells(Whole first, Whole end, unsigned shift);
  void use_edges(const Edges& edges);
  /// The first slot that is not below an edge; for the last edge, the first that is above it.
  [[nodiscard]] std::uint64_t first_slot(std::size_t edge, const Edges& edges) const;

  DType dtype_;
  AnySlotMap map_;
  std::uint32_t inner_ = 0;
  bool by_cells_ = false;
  Whole first_value_ = 0;
  Whole end_value_ = 0;
  unsigned shift_ = 0;
  std::any edge_table_;  ///< The vector that an EdgeMap points into.
};

}  // namespace yoke::detail
