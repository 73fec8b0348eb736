// The GPU's two inner loops. They read the samples in different ways, and add to a BlockTable.
#pragma once

#include <cstdint>

#include "histogram/block_table.cuh"
#include "histogram/sample_span.hpp"
#include "histogram/shortcuts.cuh"
#include "shared_tile.cuh"

namespace yoke::detail {

/// For samples with no selection. They go from memory to registers, 16 bytes at a time.
template <class Map>
struct VectorLoop {
  using Sample = typename Map::Sample;

  Map map;
  BlockTable storage;
  std::uint32_t wanted_slots;  ///< From the storage's first. Samples in others are left out.
  bool all_slots_shared;

  // Each thread's own.
  std::uint32_t run_slot = 0;
  std::uint32_t run_length = 0;

  __device__ void begin() const { storage.clear(); }

  __device__ void operator()(Block& block) {
    const Sample* samples = block.input<Sample>();
    const auto size = static_cast<std::uint32_t>(block.input_size<Sample>());
    count(samples, size);
    make_room_after(size);
  }

  __device__ void count(const Sample* samples, std::uint32_t size) {
    if (!all_slots_shared) return count_wanted(samples, size);
    const auto shortcut = shortcut_for(map, BlockTable::counts());
    // The choice of method is kept out of the loop where it matters most.
    if constexpr (requires { map.method; }) {
      if (map.method != EdgeMethod::compute) return count_wanted(samples, size);
      read(samples, size, shortcut, [&](Sample sample) {
        atomicAdd(&BlockTable::counts()[map.by_computed_edge(sample)], 1U);
      });
    } else {
      read(samples, size, shortcut,
           [&](Sample sample) { atomicAdd(&BlockTable::counts()[map(sample)], 1U); });
    }
  }

  __device__ void count_wanted(const Sample* samples, std::uint32_t size) {
    read(samples, size, NoShortcut{}, [&](Sample sample) {
      const std::uint32_t slot = map(sample);
      if (const std::uint32_t at = slot - storage.first; at < storage.size) {
        atomicAdd(&BlockTable::counts()[at], 1U);
      } else if (at < wanted_slots) {
        // One addition for each run of equal slots, or flat data would queue up at one address.
        if (slot != run_slot) end_run();
        run_slot = slot;
        ++run_length;
      }
    });
  }

  __device__ void end() {
    end_run();
    storage.flush();
  }

  __device__ void end_run() {
    if (run_length != 0) atomicAdd(&storage.table[run_slot], GpuEntry{run_length});
    run_length = 0;
  }

  __device__ void make_room_after(std::uint32_t size) {
    if (!storage.make_room(size)) return;
    end_run();
    __syncthreads();
  }

  /// Reads by aligned 16-byte vectors, several in flight, and the two ends one by one. It visits
  /// each sample of a vector, unless `shortcut` has dealt with the whole.
  template <class Shortcut, class Visit>
  __device__ static void read(const Sample* samples, std::uint32_t size, Shortcut shortcut,
                              Visit visit) {
    constexpr unsigned per_vector = sizeof(uint4) / sizeof(Sample);
    constexpr unsigned depth = 4;
    const unsigned to_alignment = -reinterpret_cast<std::uintptr_t>(samples) % sizeof(uint4);
    const unsigned head = min(size, static_cast<unsigned>(to_alignment / sizeof(Sample)));
    const unsigned vectors = (size - head) / per_vector;
    const unsigned loose = size - vectors * per_vector;
    if (threadIdx.x < loose) {
      visit(samples[threadIdx.x < head ? threadIdx.x : threadIdx.x + vectors * per_vector]);
    }

    const auto* aligned = reinterpret_cast<const uint4*>(samples + head);
    for (unsigned first = threadIdx.x; first < vectors; first += depth * blockDim.x) {
      uint4 loaded[depth]{};
#pragma unroll
      for (unsigned k = 0; k < depth; ++k) {
        if (first + k * blockDim.x < vectors) loaded[k] = __ldcs(&aligned[first + k * blockDim.x]);
      }
#pragma unroll
      for (unsigned k = 0; k < depth; ++k) {
        if (first + k * blockDim.x >= vectors) break;
        if (shortcut(loaded[k])) continue;
        Sample parts[per_vector];
        memcpy(parts, &loaded[k], sizeof(uint4));
#pragma unroll
        for (const Sample sample : parts) visit(sample);
      }
    }
  }
};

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

/// For any selection. A task goes through shared memory a tile at a time, since the link wants
/// wide, aligned reads. `axis(sample, group)` gives a sample's place in its row.
template <class Axis>
struct TileLoop {
  using Sample = typename Axis::Sample;

  Axis axis;
  BlockTable storage;
  TaskLayout layout;
  GroupMap groups;
  std::uint32_t row_size;
  std::uint32_t tile_size;
  unsigned tile_offset;  ///< In shared memory, after the storage.
  bool storage_follows;  ///< It starts at the group of each tile's first sample.

  __device__ void begin() const { storage.clear(); }
  __device__ void end() const { storage.flush(); }

  __device__ void operator()(Block& block) {
    const auto origin = [&](unsigned use) { return block.data<const std::byte>(use); };
    SampleSpan rest =
        layout.span_of({block.task(), block.task() + 1}, block.input<std::byte>(), origin);
    while (rest.size != 0) {
      const SampleSpan tile = layout.take(rest, tile_size);
      const std::uint32_t first =
          storage_follows ? GroupCursor(groups, tile.first).group() * row_size : 0;
      storage.make_room(static_cast<std::uint32_t>(tile.size), first != storage.first);
      storage.first = first;
      count(load(tile));  // The load ends with the barrier that make_room needs.
      __syncthreads();
    }
  }

  __device__ SampleSpan load(SampleSpan tile) const {
    unsigned offset = tile_offset;
    const auto load_one = [&](const std::byte*& data, unsigned bytes) {
      if (bytes == 0) return;
      data = load_shared_tile(data, static_cast<unsigned>(tile.size) * bytes, offset);
      offset += tile_size * bytes + tile_slack_bytes;
    };
    load_one(tile.samples, layout.sample_bytes);
    load_one(tile.weights, layout.weight_bytes);
    load_one(tile.mask, layout.mask_bytes);
    return tile;
  }

  /// A thread takes consecutive samples, and makes one addition for each run with the same place.
  __device__ void count(const SampleSpan& tile) const {
    // An odd number of words, so that the threads of a warp read different banks.
    constexpr unsigned per_word = sizeof(Sample) < 4 ? 4 / sizeof(Sample) : 1;
    const auto size = static_cast<unsigned>(tile.size);
    const unsigned each = (((size - 1) / (blockDim.x * per_word) + 1) | 1) * per_word;
    const unsigned begin = threadIdx.x * each;
    GroupCursor cursor(groups, tile.first + begin);
    std::uint32_t index = 0;
    double amount = 0;
    for (unsigned at = begin; at < min(begin + each, size); ++at, cursor.advance()) {
      if (tile.mask != nullptr && tile.mask[at] == std::byte{0}) continue;
      const std::uint32_t place =
          axis(reinterpret_cast<const Sample*>(tile.samples)[at], cursor.group());
      if (const std::uint32_t next = cursor.group() * row_size + place; next != index) {
        if (amount != 0) storage.add(index, amount);
        index = next;
        amount = 0;
      }
      const bool weighs = tile.weights != nullptr && is_inner(place, row_size);
      amount += weighs ? Axis::checked(weight_at(tile.weights, layout.weight_type, at)) : 1;
    }
    if (amount != 0) storage.add(index, amount);
  }
};

}  // namespace yoke::detail
