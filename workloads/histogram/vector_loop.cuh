// The GPU's inner loop for packed samples with no selection.
#pragma once

#include <cstdint>

#include "histogram/block_table.cuh"
#include "histogram/shortcuts.cuh"

namespace yoke::detail {

/// The samples go from memory to registers, 16 bytes at a time.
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

}  // namespace yoke::detail
