#include <algorithm>

#include "histogram/core.hpp"
#include "histogram/gpu_map.hpp"
#include "histogram/shortcuts.cuh"
#include "view_checks.hpp"
#include "yoke/histogram.hpp"
#include "yoke/kernel.cuh"

namespace yoke {
namespace {

using Count = unsigned long long;

/// Counts the samples that fall in some slots. A block keeps as many of those slots as fit in
/// shared memory, and adds them to the table at its end; the others go to the table directly.
template <class Map>
struct SlotCounter {
  using Sample = typename Map::Sample;

  Map map;
  Count* table;  ///< At the first slot that is wanted.
  std::uint32_t first_slot;
  std::uint32_t wanted_slots;
  std::uint32_t shared_slots;
  bool all_slots_shared;

  // Each thread's own.
  std::uint32_t samples_since_flush = 0;
  std::uint32_t run_slot = 0;
  std::uint32_t run_length = 0;

  __device__ void begin() const {
    for (unsigned slot = threadIdx.x; slot < shared_slots; slot += blockDim.x) counters()[slot] = 0;
  }

  __device__ void operator()(Block& block) {
    const Sample* samples = block.input<Sample>();
    const auto size = static_cast<std::uint32_t>(block.input_size<Sample>());
    if (!all_slots_shared) return count_wanted(samples, size);
    const auto shortcut = detail::shortcut_for(map, counters());
    // The choice of method is kept out of the loop where it matters most.
    if constexpr (requires { map.method; }) {
      if (map.method != detail::EdgeMethod::compute) return count_wanted(samples, size);
      read(samples, size, shortcut,
           [&](Sample sample) { atomicAdd(&counters()[map.by_computed_edge(sample)], 1U); });
    } else {
      read(samples, size, shortcut,
           [&](Sample sample) { atomicAdd(&counters()[map(sample)], 1U); });
    }
    make_room_after(size);
  }

  __device__ void count_wanted(const Sample* samples, std::uint32_t size) {
    read(samples, size, detail::NoShortcut{}, [&](Sample sample) {
      const std::uint32_t slot = map(sample) - first_slot;
      if (slot < shared_slots) {
        atomicAdd(&counters()[slot], 1U);
      } else if (slot < wanted_slots) {
        // One addition for each run of equal slots, or flat data would queue up at one address.
        if (slot != run_slot) end_run();
        run_slot = slot;
        ++run_length;
      }
    });
    make_room_after(size);
  }

  __device__ void end() {
    end_run();
    __syncthreads();
    for (unsigned slot = threadIdx.x; slot < shared_slots; slot += blockDim.x) {
      if (counters()[slot] != 0) atomicAdd(&table[slot], Count{counters()[slot]});
      counters()[slot] = 0;
    }
  }

  __device__ static unsigned* counters() { return Block::shared<unsigned>(); }

  __device__ void end_run() {
    if (run_length != 0) atomicAdd(&table[run_slot], Count{run_length});
    run_length = 0;
  }

  /// Empties the 32-bit counters while they still have room for one more task.
  __device__ void make_room_after(std::uint32_t size) {
    samples_since_flush += size;
    if (samples_since_flush < 1U << 31) return;
    samples_since_flush = 0;
    end();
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

constexpr std::uint64_t sweep_step = 1 << 14;

/// Split::output: the whole grid reads every sample once, for the bins of one lease.
template <class Map>
__global__ void __launch_bounds__(1024, 1)
    count_own_bins(SlotCounter<Map> counter, const typename Map::Sample* samples,
                   std::uint64_t size) {
  counter.begin();
  __syncthreads();
  for (std::uint64_t step = blockIdx.x; step * sweep_step < size; step += gridDim.x) {
    const Range part = items_of({step, step + 1}, sweep_step, size);
    counter.count_wanted(samples + part.begin, static_cast<std::uint32_t>(part.size()));
  }
  counter.end();
}

template <class Map>
SlotCounter<Map> make_counter(const Map& map, DeviceSpan<Count> table, Range wanted,
                              std::size_t shared_bytes) {
  const std::uint64_t shared_slots = std::min(wanted.size(), shared_bytes / sizeof(unsigned));
  return {.map = map,
          .table = table.data() + wanted.begin,
          .first_slot = static_cast<std::uint32_t>(wanted.begin),
          .wanted_slots = static_cast<std::uint32_t>(wanted.size()),
          .shared_slots = static_cast<std::uint32_t>(shared_slots),
          .all_slots_shared = shared_slots == table.size()};
}

template <class Map>
Kernel split_by_input(GpuContext& gpu, const Map& map, DeviceSpan<Count> table, bool on_device) {
  const auto counter = make_counter(map, table, {0, table.size()}, gpu.info().shared_bytes);
  const std::size_t shared_bytes = counter.shared_slots * sizeof(unsigned);
  // At the speed of GPU memory, it counts that small blocks wait less at barriers.
  unsigned threads = on_device ? 256 : 512;
  // A large table leaves room for few blocks on a multiprocessor, so those must be large.
  if (shared_bytes > 24 << 10) threads = shared_bytes > 48 << 10 ? 1024 : 512;
  // Half the multiprocessors fill the link, and fewer blocks have fewer tables to add up.
  return kernel(counter, {.blocks = on_device ? 0 : gpu.info().multiprocessors / 2,
                          .block_threads = threads,
                          .shared_bytes = shared_bytes});
}

template <class Map>
LeaseBody split_by_output(GpuContext& gpu, const Map& map, DeviceSpan<Count> table,
                          const detail::HistogramCore& core) {
  const RunOptions& run = gpu.options();
  const auto blocks = static_cast<unsigned>(
      std::min<std::uint64_t>(run.blocks != 0 ? run.blocks : 2 * gpu.info().multiprocessors,
                              task_count(core.samples.size, sweep_step)));
  const unsigned threads = run.block_threads != 0 ? run.block_threads : 512;
  return [=, &core](const Lease& lease) {
    const Range wanted = core.slots.owned_by(lease.tasks, core.edges);
    if (wanted.empty()) return;
    const auto counter = make_counter(map, table, wanted, 48 << 10);
    count_own_bins<<<blocks, threads, counter.shared_slots * sizeof(unsigned), lease.stream>>>(
        counter, lease.data<const typename Map::Sample>(0), core.samples.size);
    check_cuda(cudaGetLastError(), "the launch of count_own_bins");
  };
}

}  // namespace

GpuBody Histogram::gpu(GpuContext& gpu) {
  detail::HistogramCore& core = *core_;
  if (core.tally) return core.tally->gpu(gpu);
  const DeviceSpan<Count> table = gpu.zeroed<Count>(core.table.size());
  gpu.collect(table, [&core](std::span<const Count> counts) {
    for (std::size_t slot = 0; slot < counts.size(); ++slot) core.table[slot] += counts[slot];
  });
  return std::visit(
      [&](const auto& host_map) -> GpuBody {
        const auto map = detail::for_gpu(gpu, host_map);
        if (core.options.split == Split::output) return split_by_output(gpu, map, table, core);
        return split_by_input(gpu, map, table, detail::may_be_on_gpu(core.samples));
      },
      core.slots.map());
}

}  // namespace yoke
