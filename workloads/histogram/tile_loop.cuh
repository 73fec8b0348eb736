// The GPU's inner loop for any axes, selection and strides. A task goes through shared memory a
// tile at a time, since the link wants wide, aligned reads.
#pragma once

#include <cstdint>
#include <variant>

#include "histogram/block_table.cuh"
#include "histogram/fill.hpp"
#include "shared_tile.cuh"

namespace yoke::detail {

/// One of a fill's feeds.
struct TileColumn {
  int use;          ///< -1 for the plan's input.
  unsigned offset;  ///< Of its part of shared memory.
  DType dtype;
  bool is_mapped;
  ElementMap map;
};

/// An axis after the first, whose kind of map is known only at run time.
struct FurtherAxis {
  unsigned kind;  ///< The map's index in AnySlotMap.
  std::uint32_t cells;
  const std::uint32_t* places;
  std::uint64_t map[14];
};

struct TileLayout {
  const TileColumn* columns = nullptr;
  const FurtherAxis* further_axes = nullptr;
  unsigned axes;
  unsigned weights;
  bool masked;
  GroupMap groups;
  std::uint64_t first;
  std::uint64_t size;
  std::uint32_t task_size;
  std::uint32_t tile_size;
  std::uint32_t first_cells;  ///< Those of the first axis.
  std::uint32_t row_cells;
  bool storage_follows = false;  ///< It starts at the group of each tile's first sample.
  bool is_plain = false;  ///< It has one column and one group, and the storage has every place.
};

/// For each column, where the tile's first element is in Block::shared.
__device__ inline unsigned* tile_starts() {
  __shared__ unsigned starts[most_feeds];
  return starts;
}

template <class T>
__device__ const T* tile_column(unsigned column) {
  return reinterpret_cast<const T*>(Block::shared<std::byte>() + tile_starts()[column]);
}

__device__ inline double weight_at(const std::byte* weights, DType dtype, unsigned at) {
  const auto as = [&](auto zero) {
    return static_cast<double>(reinterpret_cast<const decltype(zero)*>(weights)[at]);
  };
  // clang-format off
  switch (dtype) {
    case DType::u8:  return as(std::uint8_t{});
    case DType::i8:  return as(std::int8_t{});
    case DType::u16: return as(std::uint16_t{});
    case DType::i16: return as(std::int16_t{});
    case DType::u32: return as(std::uint32_t{});
    case DType::i32: return as(std::int32_t{});
    case DType::u64: return as(std::uint64_t{});
    case DType::i64: return as(std::int64_t{});
    case DType::f32: return as(float{});
    default:         return as(double{});
  }
  // clang-format on
}

template <std::size_t kind = 0>
__device__ std::uint32_t further_slot(const FurtherAxis& axis, unsigned column, unsigned at) {
  using Map = std::variant_alternative_t<kind, AnySlotMap>;
  if constexpr (std::is_same_v<Map, DigitMap>) {
    return 0;
  } else {
    if (axis.kind != kind) return further_slot<kind + 1>(axis, column, at);
    return (*reinterpret_cast<const Map*>(axis.map))(tile_column<typename Map::Sample>(column)[at]);
  }
}

/// Takes the `count` axes after the first into a sample's place.
__device__ __noinline__ inline std::uint32_t with_further_axes(std::uint32_t place,
                                                               std::uint32_t cells,
                                                               const FurtherAxis* axes,
                                                               unsigned count, unsigned at) {
  for (unsigned which = 0; which < count; ++which) {
    const FurtherAxis& axis = axes[which];
    const std::uint32_t slot = further_slot(axis, which + 1, at);
    place =
        joint_place(place, cells, axis.places != nullptr ? axis.places[slot] : slot, axis.cells);
    cells *= axis.cells;
  }
  return place;
}

/// Packs `count` elements of a mapped column, from `first` on, into its part of shared memory.
__device__ __noinline__ inline void load_mapped_tile(const TileColumn& column,
                                                     const std::byte* memory, std::uint64_t first,
                                                     unsigned count) {
  const auto load = [&]<class Word>(Word) {
    column.map.read_tile(&Block::shared<Word>()[column.offset / sizeof(Word)], memory, first,
                         count);
  };
  const unsigned bytes = column.map.code.bytes;
  if (bytes == 1) load(std::uint8_t{});
  if (bytes == 2) load(std::uint16_t{});
  if (bytes == 4) load(std::uint32_t{});
  if (bytes == 8) load(std::uint64_t{});
}

/// `axis(sample, group)` gives a sample's place along the first axis.
template <class Axis>
struct TileLoop {
  using Sample = typename Axis::Sample;

  Axis axis;
  BlockTable storage;
  TileLayout layout;

  __device__ void begin() const { storage.clear(); }
  __device__ void end() const { storage.flush(); }

  __device__ void operator()(Block& block) {
    const Range own = items_of({block.task(), block.task() + 1}, layout.task_size, layout.size);
    for (std::uint64_t at = own.begin; at < own.end; at += layout.tile_size) {
      const auto size = static_cast<unsigned>(min(own.end - at, std::uint64_t{layout.tile_size}));
      const std::uint64_t sample = layout.first + at;
      const std::uint32_t first =
          layout.storage_follows ? row_of(GroupCursor(layout.groups, sample).group(), 0) : 0;
      storage.make_room(size, first != storage.first);
      storage.first = first;
      load(block, own.begin, at, size);  // It ends with the barrier that make_room needs.
      if (layout.is_plain) {
        count_plainly(size);
      } else {
        for (unsigned plane = 0; plane < planes(); ++plane) count(sample, size, plane);
      }
      __syncthreads();
    }
  }

  __device__ unsigned planes() const { return max(layout.weights, 1U); }
  __device__ std::uint32_t row_of(std::uint32_t group, unsigned plane) const {
    return (group * planes() + plane) * (layout.row_cells + outer_slots);
  }

  __device__ void load(const Block& block, std::uint64_t task_first, std::uint64_t first,
                       unsigned size) const {
    const unsigned columns = layout.axes + layout.weights + (layout.masked ? 1 : 0);
    for (unsigned which = 0; which < columns; ++which) {
      const TileColumn& column = layout.columns[which];
      const unsigned bytes = column.map.code.bytes;
      const std::byte* const origin = column.use < 0 ? block.input<std::byte>() - task_first * bytes
                                                     : block.data<const std::byte>(column.use);
      unsigned start = column.offset;
      if (column.is_mapped) {
        load_mapped_tile(column, origin, first, size);
      } else {
        start = static_cast<unsigned>(
            load_shared_tile(origin + first * bytes, size * bytes, column.offset) -
            Block::shared<std::byte>());
      }
      if (threadIdx.x == 0) tile_starts()[which] = start;
    }
    __syncthreads();
  }

  __device__ void count_plainly(unsigned size) const {
    const Sample* const samples = tile_column<Sample>(0);
#pragma unroll 1
    for (unsigned at = threadIdx.x; at < size; at += blockDim.x)
      atomicAdd(&BlockTable::counts()[axis(samples[at], 0)], 1U);
  }

  /// A thread takes consecutive samples, and makes one addition for each run with the same place.
  __device__ void count(std::uint64_t first, unsigned size, unsigned plane) const {
    // An odd number of words, so that the threads of a warp read different banks.
    constexpr unsigned per_word = sizeof(Sample) < 4 ? 4 / sizeof(Sample) : 1;
    const unsigned each = (((size - 1) / (blockDim.x * per_word) + 1) | 1) * per_word;
    const unsigned begin = threadIdx.x * each;
    const Sample* const samples = tile_column<Sample>(0);
    const bool weighted = layout.weights != 0;
    const auto* const weights = tile_column<std::byte>(weighted ? layout.axes + plane : 0);
    const DType weight_type = layout.columns[weighted ? layout.axes + plane : 0].dtype;
    const auto* const mask =
        tile_column<std::byte>(layout.masked ? layout.axes + layout.weights : 0);
    GroupCursor cursor(layout.groups, first + begin);
    std::uint32_t index = 0;
    double amount = 0;
    for (unsigned at = begin; at < min(begin + each, size); ++at, cursor.advance()) {
      if (layout.masked && mask[at] == std::byte{0}) continue;
      std::uint32_t place = axis(samples[at], cursor.group());
      if (layout.axes > 1) {
        place =
            with_further_axes(place, layout.first_cells, layout.further_axes, layout.axes - 1, at);
      }
      if (const std::uint32_t next = row_of(cursor.group(), plane) + place; next != index) {
        if (amount != 0) storage.add(index, amount);
        index = next;
        amount = 0;
      }
      // The outer places hold numbers of samples.
      const bool weighs = weighted && is_inner(place, layout.row_cells);
      amount += weighs ? axis.amount(place, weight_at(weights, weight_type, at)) : 1;
    }
    if (amount != 0) storage.add(index, amount);
  }
};

}  // namespace yoke::detail
