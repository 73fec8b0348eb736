// The default GPU bodies: 16-byte loads, several in flight, and warp shuffles.
#include <cstdint>
#include <type_traits>

#include "reduce/totals.cuh"
#include "view_checks.hpp"
#include "yoke/collective.cuh"
#include "yoke/kernel.cuh"

namespace yoke {
namespace detail {
namespace {

/// More loads in flight hide more latency, but each takes four of a thread's 64 registers.
constexpr unsigned loads_in_flight = 8;

template <class T>
struct alignas(16) Packet {
  static constexpr unsigned size = 16 / sizeof(T);
  T items[size];
};

/// Its line is the first to leave the cache.
template <class T>
__device__ Packet<T> read_once(const Packet<T>* from) {
  const uint4 bits = __ldcs(reinterpret_cast<const uint4*>(from));
  Packet<T> packet;
  memcpy(&packet, &bits, sizeof(packet));
  return packet;
}

template <class Vector>
__device__ const Vector* if_aligned(const void* first) {
  const bool aligned = reinterpret_cast<std::uintptr_t>(first) % sizeof(Vector) == 0;
  return aligned ? static_cast<const Vector*>(first) : nullptr;
}

/// A task's elements, where they are packed.
template <class T>
struct PackedTask {
  __device__ unsigned size(const Block& block) const {
    return static_cast<unsigned>(block.input_size<T>());
  }
  /// The elements at `index(i)`.
  template <class Index>
  __device__ void read(const Block& block, WordOf<T> (&words)[loads_in_flight], Index index) const {
    for (unsigned i = 0; i < loads_in_flight; ++i) words[i] = block.input<WordOf<T>>()[index(i)];
  }

  using Stored = uint4;
  /// Null unless a packet begins there.
  __device__ const Stored* packets(const Block& block, unsigned index) const {
    return if_aligned<Stored>(block.input<T>() + index);
  }
  __device__ static Packet<T> decoded(Stored bits) { return with_bits_of<Packet<T>>(bits); }
};

template <class T>
struct MappedTask {
  explicit MappedTask(const ReduceCore& core)
      : map(core.feed.map()),
        memory(core.feed.memory()),
        task_size(core.task_bytes / sizeof(T)),
        all(core.values.size) {}

  __device__ unsigned size(const Block& block) const {
    return static_cast<unsigned>(items_of({block.task(), block.task() + 1}, task_size, all).size());
  }
  template <class Index>
  __device__ void read(const Block& block, WordOf<T> (&words)[loads_in_flight], Index index) const {
    map.read(words, memory, [&](unsigned i) { return block.task() * task_size + index(i); });
  }

  /// Only halves that follow one another come in packets.
  using Stored = uint2;
  __device__ const Stored* packets(const Block& block, unsigned index) const {
    if (sizeof(T) != 4 || !map.code.is_half() || map.code.swapped || map.rank != 1 ||
        map.axes[0].step != 2)
      return nullptr;
    return if_aligned<Stored>(memory + map.offset + 2 * (block.task() * task_size + index));
  }
  __device__ Packet<T> decoded(Stored bits) const {
    const ElementCode code = map.code;
    return with_bits_of<Packet<T>>(uint4{code.widened(bits.x & 0xffff), code.widened(bits.x >> 16),
                                         code.widened(bits.y & 0xffff),
                                         code.widened(bits.y >> 16)});
  }

  ElementMap map;
  const std::byte* memory;
  std::uint64_t task_size;
  std::uint64_t all;
};

/// A warp's sum of the leaf that begins at `leaf`. Each thread owns the lanes that its packet of a
/// row covers.
template <class T, class Task>
__device__ double sum_leaf(const Task& task, const Block& block, unsigned leaf, unsigned size) {
  constexpr unsigned width = Packet<T>::size;
  static_assert(warp_threads * sizeof(Packet<T>) == sum_row_bytes);
  const unsigned thread = threadIdx.x % warp_threads;
  double lanes[width] = {};
  using Stored = typename Task::Stored;
  const Stored* column = task.packets(block, leaf);
  if (size == sum_leaf_bytes / sizeof(T) && column != nullptr) {
    constexpr unsigned depth = loads_in_flight * sizeof(Packet<T>) / sizeof(Stored);
    column += thread;
#pragma unroll 1
    for (unsigned row = 0; row < sum_leaf_bytes / sum_row_bytes; row += depth) {
      Stored loaded[depth];
      // NOLINTNEXTLINE(bugprone-implicit-widening-*): within one leaf.
      for (unsigned i = 0; i < depth; ++i) loaded[i] = __ldcs(column + (row + i) * warp_threads);
#pragma unroll
      for (const Stored bits : loaded) {
        const Packet<T> packet = task.decoded(bits);
        for (unsigned lane = 0; lane < width; ++lane) lanes[lane] += packet.items[lane];
      }
    }
  } else {
    constexpr unsigned row = warp_threads * width;
    constexpr unsigned rows = loads_in_flight / width;
#pragma unroll 1
    for (unsigned first = thread * width; first < size; first += rows * row) {
      const auto place = [&](unsigned i) { return first + i / width * row + i % width; };
      WordOf<T> words[loads_in_flight];
      task.read(block, words, [&](unsigned i) { return leaf + min(place(i), size - 1); });
#pragma unroll
      for (unsigned i = 0; i < loads_in_flight; ++i) {
        if (place(i) < size) lanes[i % width] += with_bits_of<T>(words[i]);
      }
    }
  }
  double sum = lanes[0] + lanes[1];
  if constexpr (width == 4) sum += lanes[2] + lanes[3];
  return warp_reduce(sum, JoinTotals{});
}

/// The warps share out a task's leaves, and the first then joins their sums.
template <class T, class Task>
struct FloatSumBody {
  Task task;
  double* task_sums;
  unsigned leaves_per_thread;  ///< A power of two, so that each thread's share is a subtree.

  __device__ void operator()(Block& block) const {
    constexpr unsigned leaf_size = sum_leaf_bytes / sizeof(T);
    const unsigned size = task.size(block);
    const auto leaves = static_cast<unsigned>(task_count(size, leaf_size));
    double* const leaf_sums = Block::shared<double>();
    const unsigned warps = blockDim.x / warp_threads;
    for (unsigned leaf = threadIdx.x / warp_threads; leaf < leaves; leaf += warps) {
      const unsigned first = leaf * leaf_size;
      const double sum = sum_leaf<T>(task, block, first, min(leaf_size, size - first));
      if (threadIdx.x % warp_threads == 0) leaf_sums[leaf] = sum;
    }
    __syncthreads();
    if (threadIdx.x >= warp_threads) return;
    const Range mine = items_of({threadIdx.x, threadIdx.x + 1}, leaves_per_thread, leaves);
    const double subtree = join_pairwise(leaf_sums + mine.begin, mine.size(), JoinTotals{});
    const double sum = warp_reduce(subtree, JoinTotals{});
    if (threadIdx.x == 0) task_sums[block.task()] = sum;
  }
};

/// Keys of under 32 bits stay packed in their words.
template <class Key>
using KeyWord = std::conditional_t<sizeof(Key) == 8, std::uint64_t, std::uint32_t>;

/// The total of a few packets, kept in the fewest registers that hold it.
template <class Key, class Total>
struct BatchTotal;

template <class Key>
struct BatchTotal<Key, KeySum> {
  std::uint32_t narrow = 0;
  KeySum wide{};

  __device__ void add(KeyWord<Key> bits, KeyCode code) {
    const KeyWord<Key> keys = code.integer_key(bits);
    if constexpr (sizeof(Key) == 1) narrow = __dp4a(keys, 0x01010101U, narrow);
    if constexpr (sizeof(Key) == 2) narrow = __dp2a_lo(keys, 0x0101U, narrow);
    if constexpr (sizeof(Key) == 4) wide.low += keys;
    if constexpr (sizeof(Key) == 8) add_to(wide, KeySum::of(keys));
  }
  __device__ KeySum total() const { return sizeof(Key) < 4 ? KeySum::of(narrow) : wide; }
};

template <class Key>
struct BatchTotal<Key, KeyBounds> {
  KeyWord<Key> least = ~KeyWord<Key>{0};
  KeyWord<Key> greatest = 0;

  __device__ void add(KeyWord<Key> bits, KeyCode code) {
    if constexpr (sizeof(Key) == 1) {
      // Hopper compares 16-bit pairs in one instruction, but has none for bytes.
      add_pair(code.integer_key(bits) & 0x00ff00ffU);
      add_pair(code.integer_key(bits) >> 8 & 0x00ff00ffU);
    } else if constexpr (sizeof(Key) == 2) {
      add_pair(code.integer_key(bits));
    } else {
      least = min(least, code.key(bits));
      greatest = max(greatest, code.key(bits));
    }
  }
  __device__ void add_pair(std::uint32_t keys) {
    least = __vminu2(least, keys);
    greatest = __vmaxu2(greatest, keys);
  }
  __device__ KeyBounds total() const {
    if constexpr (sizeof(Key) < 4) {
      return {~std::uint64_t{min(least & 0xffffU, least >> 16)},
              max(greatest & 0xffffU, greatest >> 16)};
    } else {
      return {~std::uint64_t{least}, greatest};
    }
  }
};

/// The order does not matter, so each thread keeps one total for all its block's tasks.
template <class Key, class Total>
struct KeyTotalBody {
  using Keys = Packet<KeyWord<Key>>;

  Total* result;
  KeyCode code;
  Total total{};

  __device__ void operator()(Block& block) {
    const Key* const items = block.input<Key>();
    const auto size = static_cast<unsigned>(block.input_size<Key>());
    const auto gap =
        static_cast<unsigned>((16 - reinterpret_cast<std::uintptr_t>(items) % 16) % 16);
    const unsigned head = min(size, gap / unsigned{sizeof(Key)});
    const unsigned packets = (size - head) / Packet<Key>::size;
    const unsigned tail = head + packets * Packet<Key>::size;

    // Either end is shorter than a warp.
    if (threadIdx.x < head) add_to(total, Total::of(code.key(items[threadIdx.x])));
    if (tail + threadIdx.x < size) add_to(total, Total::of(code.key(items[tail + threadIdx.x])));

    const auto* middle = reinterpret_cast<const Keys*>(items + head);
    unsigned next = threadIdx.x;
#pragma unroll 1
    for (; next + (loads_in_flight - 1) * blockDim.x < packets;
         next += loads_in_flight * blockDim.x) {
      add_packets<loads_in_flight>(middle + next);
    }
#pragma unroll 1
    for (; next < packets; next += blockDim.x) add_packets<1>(middle + next);
  }

  template <unsigned Count>
  __device__ void add_packets(const Keys* first) {
    Keys packets[Count];
    // NOLINTNEXTLINE(bugprone-implicit-widening-*): a block has at most 1024 threads.
    for (unsigned i = 0; i < Count; ++i) packets[i] = read_once(first + i * blockDim.x);
    BatchTotal<Key, Total> batch;
    for (const Keys& packet : packets) {
      for (const KeyWord<Key> word : packet.items) batch.add(word, code);
    }
    add_to(total, batch.total());
  }

  __device__ void end() {
    total = block_reduce(total, JoinTotals{});
    if (threadIdx.x == 0) add_atomically(*result, total);
  }
};

template <class Key, class Total>
struct MappedTotalBody {
  MappedTask<Key> task;
  Total* result;
  KeyCode code;

  __device__ void operator()(Block& block) const {
    Total total{};
    const unsigned size = task.size(block);
#pragma unroll 1
    for (unsigned at = threadIdx.x; at < size; at += loads_in_flight * blockDim.x) {
      Key words[loads_in_flight];
      task.read(block, words, [&](unsigned i) { return min(at + i * blockDim.x, size - 1); });
#pragma unroll
      for (unsigned i = 0; i < loads_in_flight; ++i) {
        if (at + i * blockDim.x < size) add_to(total, Total::of(code.key(words[i])));
      }
    }
    total = block_reduce(total, JoinTotals{});
    if (threadIdx.x == 0) add_atomically(*result, total);
  }
};

template <class T>
Kernel float_sum_kernel(ReduceCore& core, GpuContext& gpu) {
  const DeviceSpan<double> task_sums = gpu.zeroed<double>(core.tasks);
  gpu.collect(task_sums, [&core](std::span<const double> sums) {
    for (std::size_t task = 0; task < sums.size(); ++task) core.task_sums[task] += sums[task];
  });
  const std::uint64_t leaves = core.task_bytes / sum_leaf_bytes;
  const auto leaves_per_thread = static_cast<unsigned>(task_count(leaves, warp_threads));
  // At the speed of GPU memory, it counts that small blocks wait less at barriers.
  const bool fills_gpu = may_be_on_gpu(core.values) && core.tasks >= float_sum_wave;
  const unsigned threads = leaves >= 32 ? 1024U : 256U;
  const auto over = [&]<class Task>(Task task) {
    return kernel(
        FloatSumBody<T, Task>{task, task_sums.data(), leaves_per_thread},
        {.block_threads = fills_gpu ? 128U : threads, .shared_bytes = leaves * sizeof(double)});
  };
  return core.feed.is_mapped() ? over(MappedTask<T>(core)) : over(PackedTask<T>{});
}

template <class Total>
Kernel key_total_kernel(ReduceCore& core, GpuContext& gpu) {
  Total* const result = collected_total<Total>(core, gpu);
  const KeyCode code(core.values.dtype);
  return dispatch_word(core.values.dtype, [&]<class Key>(Key) {
    return core.feed.is_mapped()
               ? kernel(MappedTotalBody<Key, Total>{MappedTask<Key>(core), result, code})
               : kernel(KeyTotalBody<Key, Total>{result, code});
  });
}

}  // namespace
}  // namespace detail

GpuBody Reduction::gpu(GpuContext& gpu) {
  detail::ReduceCore& core = *core_;
  if (core.options.strategy != ReduceStrategy::shuffle) return detail::classic_body(core, gpu);
  if (core.options.op != ReduceOp::sum)
    return detail::key_total_kernel<detail::KeyBounds>(core, gpu);
  if (core.values.dtype == DType::f32) return detail::float_sum_kernel<float>(core, gpu);
  if (core.values.dtype == DType::f64) return detail::float_sum_kernel<double>(core, gpu);
  return detail::key_total_kernel<detail::KeySum>(core, gpu);
}

}  // namespace yoke
