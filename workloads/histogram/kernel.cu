#include <algorithm>
#include <bit>

#include "histogram/fill.hpp"
#include "histogram/gpu_loops.cuh"
#include "view_checks.hpp"
#include "yoke/kernel.cuh"

namespace yoke {
namespace detail {
namespace {

constexpr unsigned selection_tile_bytes = 16 << 10;
constexpr unsigned most_bytes_beside_tile = 40 << 10;
constexpr std::uint64_t sweep_step = 1 << 14;

/// Bytes have a slot for each value, so they need no comparison.
struct ByteMap {
  using Sample = std::uint8_t;
  std::uint32_t sign;
  __device__ std::uint32_t operator()(Sample sample) const { return (sample ^ sign) + 1; }
};

ByteMap for_gpu(GpuContext& /*gpu*/, const CellMap<std::uint8_t>& map) { return {map.sign}; }

template <class Map>
Map for_gpu(GpuContext& gpu, Map map) {
  if constexpr (requires { map.edges; }) {
    if (map.edges != nullptr) map.edges = gpu.upload(std::span(map.edges, map.bins + 1)).data();
  }
  return map;
}

template <class Map>
struct ByBins {
  using Sample = typename Map::Sample;
  Map map;
  const std::uint32_t* places;

  __device__ std::uint32_t operator()(Sample sample, std::uint32_t /*group*/) const {
    const std::uint32_t slot = map(sample);
    return places != nullptr ? places[slot] : slot;
  }
  __device__ static double checked(double weight) { return weight; }
};

template <class Word>
struct ByDigits : DigitMap {
  using Sample = Word;
};

/// Split::output: the whole grid reads every sample once, for the bins of one lease.
template <class Map>
__global__ void __launch_bounds__(1024, 1)
    count_own_bins(VectorLoop<Map> loop, const typename Map::Sample* samples, std::uint64_t size) {
  loop.begin();
  __syncthreads();
  for (std::uint64_t step = blockIdx.x; step * sweep_step < size; step += gridDim.x) {
    const Range part = items_of({step, step + 1}, sweep_step, size);
    loop.count_wanted(samples + part.begin, static_cast<std::uint32_t>(part.size()));
    loop.make_room_after(sweep_step);
  }
  loop.end();
}

template <class Map>
VectorLoop<Map> vector_loop(const Map& map, DeviceSpan<GpuEntry> table, Range wanted,
                            std::size_t shared_bytes) {
  const auto shared =
      static_cast<std::uint32_t>(std::min(wanted.size(), shared_bytes / sizeof(unsigned)));
  return {.map = map,
          .storage = {table.data(), static_cast<std::uint32_t>(wanted.begin), shared, false},
          .wanted_slots = static_cast<std::uint32_t>(wanted.size()),
          .all_slots_shared = shared == table.size()};
}

template <class Map>
Kernel by_vectors(GpuContext& gpu, const HistogramFill& fill, const Map& map,
                  DeviceSpan<GpuEntry> table) {
  const auto loop = vector_loop(map, table, {0, table.size()}, gpu.info().shared_bytes);
  const std::size_t shared_bytes = loop.storage.shared_bytes();
  const bool on_device = may_be_on_gpu(fill.samples);
  // At the speed of GPU memory, it counts that small blocks wait less at barriers.
  unsigned threads = on_device ? 256 : 512;
  // A large table leaves room for few blocks on a multiprocessor, so those must be large.
  if (shared_bytes > 24 << 10) threads = shared_bytes > 48 << 10 ? 1024 : 512;
  // Half the multiprocessors fill the link, and fewer blocks have fewer tables to add up.
  return kernel(loop, {.blocks = on_device ? 0 : gpu.info().multiprocessors / 2,
                       .block_threads = threads,
                       .shared_bytes = shared_bytes});
}

template <class Map>
LeaseBody by_output(GpuContext& gpu, const HistogramFill& fill, const Map& map,
                    DeviceSpan<GpuEntry> table) {
  const RunOptions& run = gpu.options();
  const auto blocks = static_cast<unsigned>(
      std::min<std::uint64_t>(run.blocks != 0 ? run.blocks : 2 * gpu.info().multiprocessors,
                              task_count(fill.samples.size, sweep_step)));
  const unsigned threads = run.block_threads != 0 ? run.block_threads : 512;
  return [=, &fill](const Lease& lease) {
    const Range wanted = fill.axis.places_of(lease.tasks, *fill.task_edges);
    if (wanted.empty()) return;
    const auto loop = vector_loop(map, table, wanted, 48 << 10);
    count_own_bins<<<blocks, threads, loop.storage.shared_bytes(), lease.stream>>>(
        loop, lease.data<const typename Map::Sample>(0), fill.samples.size);
    check_cuda(cudaGetLastError(), "the launch of count_own_bins");
  };
}

template <class Axis>
Kernel by_tiles(GpuContext& gpu, const HistogramFill& fill, const Axis& axis,
                DeviceSpan<GpuEntry> table) {
  GroupMap groups = fill.groups();
  if (groups.ends != nullptr) groups.ends = gpu.upload(fill.selection.groups.ends).data();
  const bool weighted = fill.selection.weights.has_value();
  const std::uint32_t row_size = fill.axis.row_size();
  const TaskLayout& layout = fill.layout;
  const std::uint32_t bytes_each = layout.sample_bytes + layout.weight_bytes + layout.mask_bytes;
  const std::uint32_t tile_size = selection_tile_bytes / bytes_each / 16 * 16;
  std::size_t shared =
      std::min<std::size_t>(table.size(), most_bytes_beside_tile / (weighted ? 8 : 4));
  const bool follows = shared < table.size() && groups.count > 1;
  // Storage that is flushed after each tile must have fewer entries than the tile has samples.
  if (follows) {
    const std::uint64_t rows = task_count(tile_size, groups.run) + 1;
    shared = groups.run < row_size ? 0 : std::min<std::size_t>(shared, rows * row_size);
  }
  const BlockTable storage{table.data(), 0, static_cast<std::uint32_t>(shared), weighted};
  const auto tile_offset = static_cast<unsigned>(round_up(storage.shared_bytes(), 16));
  return kernel(
      TileLoop<Axis>{axis, storage, layout, groups, row_size, tile_size, tile_offset, follows},
      {.block_threads = may_be_on_gpu(fill.samples) ? 256U : 512U,
       .shared_bytes = tile_offset + selection_tile_bytes + 3 * tile_slack_bytes});
}

GpuBody body_for(GpuContext& gpu, const HistogramFill& fill, DigitMap map,
                 DeviceSpan<GpuEntry> table) {
  map.prefixes =
      gpu.upload(std::span(map.prefixes, fill.selection.groups.count * map.wanted)).data();
  return dispatch_word(fill.samples.dtype, [&]<class Word>(Word) {
    return by_tiles(gpu, fill, ByDigits<Word>{map}, table);
  });
}

template <class HostMap>
GpuBody body_for(GpuContext& gpu, const HistogramFill& fill, const HostMap& host_map,
                 DeviceSpan<GpuEntry> table) {
  auto map = for_gpu(gpu, host_map);
  if (fill.task_edges != nullptr) return by_output(gpu, fill, map, table);
  if (!is_selective(fill.selection)) return by_vectors(gpu, fill, map, table);
  const std::span<const std::uint32_t> places = fill.axis.places();
  const ByBins<decltype(map)> axis{map, places.empty() ? nullptr : gpu.upload(places).data()};
  return by_tiles(gpu, fill, axis, table);
}

}  // namespace

GpuBody HistogramFill::gpu(GpuContext& gpu) {
  const DeviceSpan<GpuEntry> on_gpu = gpu.zeroed<GpuEntry>(table.size());
  gpu.collect(on_gpu, [this](std::span<const GpuEntry> entries) {
    const bool weighted = selection.weights.has_value();
    for (std::size_t at = 0; at < entries.size(); ++at) {
      table[at] += weighted ? std::bit_cast<double>(entries[at]) : static_cast<double>(entries[at]);
    }
  });
  return std::visit([&](const auto& map) { return body_for(gpu, *this, map, on_gpu); }, axis.map());
}

}  // namespace detail

GpuBody Histogram::gpu(GpuContext& gpu) { return fill_->gpu(gpu); }

}  // namespace yoke
