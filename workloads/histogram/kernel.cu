#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <numeric>
#include <vector>

#include "histogram/binned_fill.hpp"
#include "histogram/tile_loop.cuh"
#include "histogram/vector_loop.cuh"
#include "view_checks.hpp"
#include "yoke/detail/share_out.hpp"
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
Map with_edges_on(GpuContext& gpu, Map map) {
  if constexpr (requires { map.edges; }) {
    if (map.edges != nullptr) map.edges = gpu.upload(std::span(map.edges, map.bins + 1)).data();
  }
  return map;
}

template <class Map>
Map for_gpu(GpuContext& gpu, const Map& map) {
  return with_edges_on(gpu, map);
}

const std::uint32_t* places_on(GpuContext& gpu, const BinAxis& axis) {
  return axis.places().empty() ? nullptr : gpu.upload(axis.places()).data();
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
  __device__ static double amount(std::uint32_t /*place*/, double weight) { return weight; }
};

template <class Word>
struct ByDigits : DigitMap {
  using Sample = Word;
  __device__ std::uint32_t operator()(Word bits, std::uint32_t group = 0) const {
    return DigitMap::operator()(bits, group);
  }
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
                  DeviceSpan<GpuEntry> table, std::uint64_t first_slot = 0) {
  const auto loop = vector_loop(map, table, {first_slot, table.size()}, gpu.info().shared_bytes);
  const std::size_t shared_bytes = loop.storage.shared_bytes();
  const bool on_device = may_be_on_gpu(fill.feeds.front().elements());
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
                              task_count(fill.size, sweep_step)));
  const unsigned threads = run.block_threads != 0 ? run.block_threads : 512;
  return [=, &fill](const Lease& lease) {
    const Range wanted = fill.axes.front().places_of(lease.tasks, *fill.task_edges);
    if (wanted.empty()) return;
    const auto loop = vector_loop(map, table, wanted, 48 << 10);
    count_own_bins<<<blocks, threads, loop.storage.shared_bytes(), lease.stream>>>(
        loop, lease.data<const typename Map::Sample>(0), fill.size);
    check_cuda(cudaGetLastError(), "the launch of count_own_bins");
  };
}

/// What a TileLoop reads from GPU memory.
struct TileLists {
  std::vector<TileColumn> columns;
  std::vector<FurtherAxis> axes;
};

FurtherAxis further_axis(GpuContext& gpu, const BinAxis& axis) {
  FurtherAxis further{
      static_cast<unsigned>(axis.map().index()), axis.cells(), places_on(gpu, axis), {}};
  std::visit(
      [&](const auto& map) {
        static_assert(sizeof(map) <= sizeof(further.map));
        const auto on_gpu = with_edges_on(gpu, map);
        std::memcpy(further.map, &on_gpu, sizeof(on_gpu));
      },
      axis.map());
  return further;
}

/// Fills in where each of a tile's columns goes, and returns the shared memory that it all takes.
unsigned lay_out_tile(GpuContext& gpu, const HistogramFill& fill, TileLayout& layout,
                      TileLists& lists, unsigned offset) {
  for (const Feed& feed : fill.feeds) {
    lists.columns.push_back({feed.use() ? static_cast<int>(*feed.use()) : -1, offset,
                             feed.elements().dtype, feed.is_mapped(), feed.map()});
    offset += layout.tile_size * feed.bytes_each() + tile_slack_bytes;
  }
  for (const BinAxis& axis : std::span(fill.axes).subspan(1)) {
    lists.axes.push_back(further_axis(gpu, axis));
  }
  layout.columns = gpu.upload(lists.columns).data();
  layout.further_axes = gpu.upload(lists.axes).data();
  return offset;
}

template <class Axis>
Kernel by_tiles(GpuContext& gpu, const HistogramFill& fill, const Axis& axis,
                DeviceSpan<GpuEntry> table, TileLists& lists) {
  std::uint32_t bytes_each = 0;
  for (const Feed& feed : fill.feeds) bytes_each += feed.bytes_each();
  TileLayout layout{.axes = static_cast<unsigned>(fill.axes.size()),
                    .weights = fill.weights,
                    .masked = fill.masked,
                    .groups = fill.group_map(),
                    .first = fill.first,
                    .size = fill.size,
                    .task_size = fill.task_size,
                    .tile_size = selection_tile_bytes / bytes_each / 16 * 16,
                    .first_cells = fill.axes.front().cells(),
                    .row_cells = fill.row_cells};
  GroupMap& groups = layout.groups;
  if (groups.ends != nullptr) groups.ends = gpu.upload(fill.groups.ends).data();
  const bool weighted = fill.weights != 0;
  const std::size_t group_size = table.size() / groups.count;
  std::size_t shared =
      std::min<std::size_t>(table.size(), most_bytes_beside_tile / (weighted ? 8 : 4));
  layout.storage_follows = shared < table.size() && groups.count > 1;
  // Storage that is flushed after each tile must have fewer entries than the tile has samples.
  if (layout.storage_follows) {
    const std::uint64_t rows = task_count(layout.tile_size, groups.run) + 1;
    shared = groups.run < fill.row_cells ? 0 : std::min<std::size_t>(shared, rows * group_size);
  }
  layout.is_plain = fill.feeds.size() == 1 && groups.count == 1 && shared == table.size();
  const BlockTable storage{table.data(), 0, static_cast<std::uint32_t>(shared), weighted};
  const unsigned shared_bytes = lay_out_tile(
      gpu, fill, layout, lists, static_cast<unsigned>(round_up(storage.shared_bytes(), 16)));
  return kernel(TileLoop<Axis>{axis, storage, layout},
                {.block_threads = may_be_on_gpu(fill.feeds.front().elements()) ? 256U : 512U,
                 .shared_bytes = shared_bytes});
}

bool goes_by_vectors(const HistogramFill& fill) {
  return fill.feeds.size() == 1 && fill.groups.count == 1 && !fill.feeds.front().is_mapped();
}

GpuBody body_for(GpuContext& gpu, const HistogramFill& fill, DigitMap map,
                 DeviceSpan<GpuEntry> table, TileLists& lists) {
  map.prefixes = gpu.upload(std::span(map.prefixes, fill.groups.count * map.wanted)).data();
  return dispatch_word(fill.feeds.front().elements().dtype, [&]<class Word>(Word) {
    // The first slot is for the samples with other prefixes, which nobody asks about.
    return goes_by_vectors(fill) ? by_vectors(gpu, fill, ByDigits<Word>{map}, table, 1)
                                 : by_tiles(gpu, fill, ByDigits<Word>{map}, table, lists);
  });
}

template <class HostMap>
GpuBody body_for(GpuContext& gpu, const HistogramFill& fill, const HostMap& host_map,
                 DeviceSpan<GpuEntry> table, TileLists& lists) {
  auto map = for_gpu(gpu, host_map);
  if (fill.task_edges != nullptr) return by_output(gpu, fill, map, table);
  if (goes_by_vectors(fill)) return by_vectors(gpu, fill, map, table);
  return by_tiles(gpu, fill, ByBins<decltype(map)>{map, places_on(gpu, fill.axes.front())}, table,
                  lists);
}

/// A VectorLoop's table has an entry for each slot. A TileLoop's has a row of places for each
/// plane of each group.
template <class Total>
void add_entries(HistogramFill& fill, std::span<const GpuEntry> entries) {
  auto* const totals = static_cast<Total*>(fill.totals.data);
  const std::uint32_t cells = fill.row_cells;
  if (const auto places = fill.axes.front().places(); goes_by_vectors(fill) && !places.empty()) {
    // Places ascend, and each may have thousands of slots.
    for (auto first = places.begin(); first != places.end();) {
      const std::uint32_t place = *first;
      const auto end = first + 1 == places.end() || first[1] != place
                           ? first + 1
                           : std::upper_bound(first, places.end(), place);
      const GpuEntry* const own = entries.data() + (first - places.begin());
      const GpuEntry count = std::accumulate(own, own + (end - first), GpuEntry{0});
      if (is_inner(place, cells)) {
        totals[place - 1] += static_cast<Total>(count);
      } else {
        fill.outer.at(outer_index(place, cells)) += count;
      }
      first = end;
    }
    return;
  }
  const std::size_t row_size = cells + outer_slots;
  const std::size_t planes = fill.planes();
  std::mutex outer_mutex;
  share_out(entries.size(), shared_out_cells, [&](Range part) {
    decltype(fill.outer) outer{};
    for (std::size_t row = part.begin / row_size; row * row_size < part.end; ++row) {
      const std::size_t first = row * row_size;
      const std::size_t begin = std::max(part.begin, first) - first;
      const std::size_t end = std::min(part.end - first, row_size);
      Total* const to = totals + row % planes * fill.plane_cells() + row / planes * cells;
      const std::size_t inner_end = std::min<std::size_t>(end, cells + 1);
      for (std::size_t place = std::max<std::size_t>(begin, 1); place < inner_end; ++place)
        to[place - 1] += std::bit_cast<Total>(entries[first + place]);
      for (const std::uint32_t place : {0U, cells + 1, cells + 2}) {
        if (row % planes != 0 || place < begin || place >= end) continue;
        outer.at(outer_index(place, cells)) +=
            static_cast<std::uint64_t>(std::bit_cast<Total>(entries[first + place]));
      }
    }
    const std::scoped_lock lock(outer_mutex);
    std::ranges::transform(fill.outer, outer, fill.outer.begin(), std::plus{});
  });
}

}  // namespace

GpuBody HistogramFill::gpu(GpuContext& gpu) {
  const DeviceSpan<GpuEntry> table = gpu.zeroed<GpuEntry>(
      goes_by_vectors(*this) ? axes.front().slots()
                             : groups.count * planes() * (row_cells + outer_slots));
  // What is uploaded must last the run, as the merge does.
  const auto lists = std::make_shared<TileLists>();
  gpu.collect(table, [this, lists](std::span<const GpuEntry> entries) {
    (weights != 0 ? add_entries<double> : add_entries<std::uint64_t>)(*this, entries);
  });
  return std::visit([&](const auto& map) { return body_for(gpu, *this, map, table, *lists); },
                    axes.front().map());
}

}  // namespace detail

GpuBody Histogram::gpu(GpuContext& gpu) { return binned_->fill.gpu(gpu); }

}  // namespace yoke
