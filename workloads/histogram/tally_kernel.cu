#include <algorithm>

#include "histogram/gpu_map.hpp"
#include "histogram/tally.hpp"
#include "shared_tile.cuh"
#include "view_checks.hpp"
#include "word.hpp"
#include "yoke/kernel.cuh"

namespace yoke::detail {
namespace {

// A task goes through shared memory a tile at a time, since the link wants wide, aligned reads.
constexpr unsigned tally_tile_bytes = 16 << 10;
constexpr unsigned tile_room = tally_tile_bytes + 3 * tile_slack_bytes;
constexpr unsigned most_window_bytes = 40 << 10;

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

__device__ double weight_at(const std::byte* weights, DType dtype, unsigned at) {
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

/// A stretch of the table that a block keeps in shared memory, after the tile. The slots outside it
/// are added to in GPU memory. Counts are 32 bits wide there, which is much the quicker atomic.
struct Window {
  double* table;
  std::uint32_t size;
  bool weighted;
  std::uint32_t first = 0;

  __device__ static double* sums() { return &Block::shared<double>()[tile_room / sizeof(double)]; }
  __device__ static unsigned* counts() { return reinterpret_cast<unsigned*>(sums()); }

  __device__ void clear() const {
    for (unsigned slot = threadIdx.x; slot < size; slot += blockDim.x) {
      weighted ? void(sums()[slot] = 0) : void(counts()[slot] = 0);
    }
  }

  __device__ void add(std::uint32_t index, double amount) const {
    if (index - first >= size) {
      atomicAdd(&table[index], amount);
    } else if (weighted) {
      atomicAdd(&sums()[index - first], amount);
    } else {
      atomicAdd(&counts()[index - first], static_cast<unsigned>(amount));
    }
  }

  /// All the block's threads call it, and a barrier must come before they add again.
  __device__ void flush() const {
    __syncthreads();
    for (unsigned slot = threadIdx.x; slot < size; slot += blockDim.x) {
      const double amount = weighted ? sums()[slot] : counts()[slot];
      if (amount != 0) atomicAdd(&table[first + slot], amount);
    }
    clear();
  }
};

template <class Map>
struct TallyBody {
  using Sample = typename Map::Sample;

  Map map;
  TallyLayout layout;
  GroupMap groups;
  DType weight_type;
  std::uint32_t row_size;
  std::uint32_t tile_size;
  bool window_follows;  ///< It starts at the group of each tile's first sample.
  Window window;
  std::uint32_t samples_since_flush = 0;

  __device__ void begin() const { window.clear(); }
  __device__ void end() const { window.flush(); }

  __device__ void operator()(Block& block) {
    const auto origin = [&](unsigned use) { return block.data<const std::byte>(use); };
    Stretch rest = layout.stretch(block.task(), block.input<std::byte>(), origin);
    while (rest.size != 0) {
      const Stretch tile = layout.take(rest, tile_size);
      place_window(tile);
      count(load(tile));
      __syncthreads();
    }
  }

  __device__ void place_window(const Stretch& tile) {
    const std::uint32_t first =
        window_follows ? GroupCursor(groups, tile.first).group() * row_size : 0;
    samples_since_flush += tile.size;
    if (first == window.first && samples_since_flush < 1U << 31) return;
    window.flush();
    window.first = first;
    samples_since_flush = tile.size;
  }

  __device__ Stretch load(Stretch tile) const {
    unsigned offset = 0;
    const auto load_one = [&](const std::byte*& data, unsigned bytes) {
      if (bytes == 0) return;
      data = load_shared_tile(data, tile.size * bytes, offset);
      offset += tile_size * bytes + tile_slack_bytes;
    };
    load_one(tile.samples, layout.sample_bytes);
    load_one(tile.weights, layout.weight_bytes);
    load_one(tile.mask, layout.mask_bytes);
    return tile;
  }

  /// A thread takes consecutive samples, and makes one addition for each run with the same slot.
  __device__ void count(const Stretch& tile) const {
    // An odd number of words, so that the threads of a warp read different banks.
    constexpr unsigned per_word = sizeof(Sample) < 4 ? 4 / sizeof(Sample) : 1;
    const unsigned each = (((tile.size - 1) / (blockDim.x * per_word) + 1) | 1) * per_word;
    const unsigned begin = threadIdx.x * each;
    GroupCursor cursor(groups, tile.first + begin);
    std::uint32_t index = 0;
    double amount = 0;
    for (unsigned at = begin; at < min(begin + each, tile.size); ++at, cursor.advance()) {
      if (tile.mask != nullptr && tile.mask[at] == std::byte{0}) continue;
      const std::uint32_t slot =
          map(reinterpret_cast<const Sample*>(tile.samples)[at], cursor.group());
      if (const std::uint32_t next = cursor.group() * row_size + slot; next != index) {
        if (amount != 0) window.add(index, amount);
        index = next;
        amount = 0;
      }
      const bool weighs = tile.weights != nullptr && is_inner(slot, row_size);
      amount += weighs ? Map::checked(weight_at(tile.weights, weight_type, at)) : 1;
    }
    if (amount != 0) window.add(index, amount);
  }
};

template <class Map>
Kernel tally_kernel(const Tally& tally, const Map& map, const GroupMap& groups,
                    DeviceSpan<double> table) {
  const std::optional<View>& weights = tally.selection.weights;
  const std::uint32_t tile_size = tally_tile_bytes / tally.layout.bytes_per_sample() / 16 * 16;
  const std::size_t slot_bytes = weights ? sizeof(double) : sizeof(unsigned);
  std::size_t slots = std::min(table.size(), most_window_bytes / slot_bytes);
  const bool follows = slots < table.size() && groups.count > 1;
  // A window that is flushed after each tile must have fewer slots than the tile has samples.
  if (follows) {
    const std::uint64_t rows = task_count(tile_size, groups.run) + 1;
    slots = groups.run < tally.row_size ? 0 : std::min<std::size_t>(slots, rows * tally.row_size);
  }
  const TallyBody<Map> body{
      .map = map,
      .layout = tally.layout,
      .groups = groups,
      .weight_type = weights ? weights->dtype : DType::u8,
      .row_size = tally.row_size,
      .tile_size = tile_size,
      .window_follows = follows,
      .window = {table.data(), static_cast<std::uint32_t>(slots), weights.has_value()}};
  return kernel(body, {.block_threads = may_be_on_gpu(tally.samples) ? 256U : 512U,
                       .shared_bytes = tile_room + slots * slot_bytes});
}

}  // namespace

Kernel Tally::gpu(GpuContext& gpu) {
  const DeviceSpan<double> sums = gpu.zeroed<double>(table.size());
  gpu.collect(sums, [this](std::span<const double> values) {
    for (std::size_t index = 0; index < values.size(); ++index) table[index] += values[index];
  });
  GroupMap groups = group_map();
  if (groups.ends != nullptr) groups.ends = gpu.upload(selection.groups.ends).data();
  if (slots == nullptr) {
    DigitMap map = digits;
    map.prefixes = gpu.upload(std::span(map.prefixes, selection.groups.count * map.wanted)).data();
    return dispatch_word(samples.dtype, [&]<class Word>(Word) {
      return tally_kernel(*this, ByDigits<Word>{map}, groups, sums);
    });
  }
  const std::uint32_t* const on_gpu = places.empty() ? nullptr : gpu.upload(places).data();
  return std::visit(
      [&](const auto& host_map) {
        const auto map = for_gpu(gpu, host_map);
        return tally_kernel(*this, ByBins<std::remove_const_t<decltype(map)>>{map, on_gpu}, groups,
                            sums);
      },
      slots->map());
}

}  // namespace yoke::detail
