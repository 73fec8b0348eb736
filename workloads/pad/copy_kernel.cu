// The GPU's two ways to make a padded copy.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "pad/padded_copy.hpp"
#include "yoke/collective.cuh"
#include "yoke/kernel.cuh"

namespace yoke::detail {
namespace {

constexpr unsigned copy_vector_bytes = sizeof(uint4);

/// Reads 16 bytes that lie `skew` beyond an aligned vector, by way of that and the next.
__device__ uint4 read_skewed(const std::byte* from, unsigned skew) {
  const auto* const aligned = reinterpret_cast<const uint4*>(from - skew);
  const uint4 low = aligned[0];
  const uint4 high = aligned[1];
  unsigned words[]{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
  for (int k = 0; k < 6; ++k) words[k] = (skew & 8) != 0 ? words[k + 2] : words[k];
#pragma unroll
  for (int k = 0; k < 5; ++k) words[k] = (skew & 4) != 0 ? words[k + 1] : words[k];
  const auto word = [&](int k) { return __funnelshift_r(words[k], words[k + 1], 8 * skew); };
  return {word(0), word(1), word(2), word(3)};
}

/// Each warp has a stretch of the task, in *units* of an element for each thread, which are aligned
/// in the target. Units that lie within one run go by 16-byte vectors, which suits long runs.
template <class Word>
struct CopyVectors {
  CopyLayout layout;
  /// A read may reach beyond its own elements, if it stays in so many bytes of the source.
  std::int64_t readable;

  static constexpr unsigned unit = warp_threads;
  static constexpr unsigned per_vector = copy_vector_bytes / sizeof(Word);

  __device__ void operator()(Block& block) const {
    const std::byte* const source = block.data<const std::byte>(0);
    std::byte* const target = block.data<std::byte>(1);
    const Range all = items_of({block.task(), block.task() + 1}, layout.task_size, layout.size);
    const std::uint64_t share = round_up((all.size() - 1) / (blockDim.x / unit) + 1, unit);
    const std::uint64_t begin = all.begin + threadIdx.x / unit * share;
    const std::uint64_t end = min(all.end, begin + share);
#pragma unroll 1
    for (std::uint64_t at = begin; at < end;) {
      std::byte* const to = target + at * sizeof(Word);
      const auto skew = reinterpret_cast<std::uintptr_t>(to) % (unit * sizeof(Word));
      const unsigned count = skew == 0 ? copy_units(layout.run_at(at), end - at, source, to) : 0;
      at += count != 0 ? count : copy_elements(at, end, source, to, unit - skew / sizeof(Word));
    }
  }

  /// Copies the whole units at the start of a run, as far as `left`. Says how many elements.
  __device__ unsigned copy_units(const CopyRun& run, std::uint64_t left, const std::byte* source,
                                 std::byte* to) const {
    const std::byte* const from = source + run.offset;
    const auto units_in = [&](std::uint64_t size) {
      return static_cast<unsigned>(min(min(size, left), std::uint64_t{1} << 30)) / unit * unit;
    };
    if (!layout.code.is_plain() || run.fills || run.step != sizeof(Word)) {
      // Narrow elements take more registers to read.
      constexpr unsigned depth = sizeof(Word) < 4 ? sizeof(Word) : 4;
      return copy_vectors<depth>(units_in(run.size), from, run.step, to,
                                 [&](const std::byte* first) { return gather(run, first); });
    }
    const unsigned skew = reinterpret_cast<std::uintptr_t>(from) % copy_vector_bytes;
    if (skew == 0) {
      return copy_vectors<4>(
          units_in(run.size), from, sizeof(Word), to,
          [](const std::byte* first) { return *reinterpret_cast<const uint4*>(first); });
    }
    if (run.offset < skew || run.size < unit) return 0;
    const auto reach =
        run.offset + static_cast<std::int64_t>((run.size + per_vector) * sizeof(Word));
    return copy_vectors<4>(units_in(reach <= readable ? run.size : run.size - per_vector), from,
                           sizeof(Word), to,
                           [&](const std::byte* first) { return read_skewed(first, skew); });
  }

  /// A vector of a run's elements, which are read one by one.
  __device__ uint4 gather(const CopyRun& run, const std::byte* first) const {
    Word words[per_vector];
    const std::byte* each[per_vector];
    for (unsigned index = 0; index < per_vector; ++index) {
      words[index] = static_cast<Word>(layout.fill);
      each[index] = first + index * run.step;
    }
    if (!run.fills) layout.code.decode(words, each);
    return with_bits_of<uint4>(words);
  }

  template <unsigned depth, class Read>
  __device__ static unsigned copy_vectors(unsigned size, const std::byte* from, std::int64_t step,
                                          std::byte* to, Read read) {
    constexpr unsigned stride = unit * per_vector;
#pragma unroll 1
    for (unsigned at = threadIdx.x % unit * per_vector; at < size; at += depth * stride) {
      uint4 vectors[depth];
      // A thread that has too few reads its first again, so that no load waits for a branch.
#pragma unroll
      for (unsigned k = 0; k < depth; ++k)
        vectors[k] = read(from + (at + k * stride < size ? at + k * stride : at) * step);
#pragma unroll
      for (unsigned k = 0; k < depth; ++k) {
        if (at + k * stride < size)
          reinterpret_cast<uint4*>(to)[at / per_vector + k * unit] = vectors[k];
      }
    }
    return size;
  }

  /// Each thread finds its own element, of up to `count` from `at` on.
  __device__ unsigned copy_elements(std::uint64_t at, std::uint64_t end, const std::byte* source,
                                    std::byte* to, unsigned count) const {
    const unsigned lane = threadIdx.x % unit;
    if (lane >= count || at + lane >= end) return count;
    const CopyRun run = layout.run_at(at + lane);
    const Word word =
        run.fills ? static_cast<Word>(layout.fill) : layout.code.decode<Word>(source + run.offset);
    if (reinterpret_cast<std::uintptr_t>(to) % sizeof(Word) == 0) {
      reinterpret_cast<Word*>(to)[lane] = word;
    } else {
      memcpy(to + lane * sizeof(Word), &word, sizeof(Word));
    }
    return count;
  }
};

/// A CopyAxis in 32 bits. A border that is no wider than the data is one run, so a place in it
/// needs only a multiplication.
struct ShortAxis {
  struct Side {
    std::int32_t base;  ///< A place that is `at` from the data's start holds `base + at * step`.
    std::int32_t step;
  };

  ShortAxis() = default;
  ShortAxis(const CopyAxis& axis, PadMode mode)
      : padded(axis.padded),
        length(static_cast<std::uint32_t>(axis.length)),
        before(static_cast<std::int32_t>(axis.before)),
        step(axis.step) {
    // Each side's run is known from its place next to the data.
    const auto side_at = [&](std::int64_t at) {
      const PadRun run = axis.run_at(axis.before + at, mode);
      return Side{static_cast<std::int32_t>(run.from - at * run.step), run.step};
    };
    if (axis.before != 0) low = side_at(-1);
    if (axis.before + axis.length != axis.padded) high = side_at(length);
  }

  static bool suits(const CopyAxis& axis, PadMode mode) {
    const std::uint64_t widest = std::max(axis.before, axis.padded - axis.before - axis.length);
    return mode == PadMode::constant || mode == PadMode::edge || widest < axis.length;
  }

  /// From the source's start. It sets `is_border` for a place beyond the data.
  __device__ std::int64_t offset_at(std::uint32_t place, bool& is_border) const {
    const std::int32_t at = static_cast<std::int32_t>(place) - before;
    const bool is_inside = static_cast<std::uint32_t>(at) < length;
    const Side side = at < 0 ? low : high;
    is_border |= !is_inside;
    return static_cast<std::uint32_t>(is_inside ? at : side.base + at * side.step) * step;
  }

  Divisor padded;
  std::uint32_t length = 0;
  std::int32_t before = 0;
  Side low{};
  Side high{};
  std::int64_t step = 0;
};

/// The order in which a transpose's elements are copied. Neighbours in the source are then a row of
/// the target apart, so a band of rows goes a narrow patch at a time, and each cache line is used
/// whole. A task's elements are then not its own stretch, which GPU memory does not mind.
class Patches {
 public:
  explicit Patches(const CopyLayout& layout) {
    const auto reach = [](std::int64_t step) {
      return step == 0 ? ~std::uint64_t{0} : static_cast<std::uint64_t>(std::abs(step));
    };
    const bool is_pixel = layout.cell.length * std::abs(layout.cell.step) < line_bytes;
    std::uint64_t nearest = is_pixel ? reach(0) : reach(layout.cell.step);
    std::uint64_t width = 0;
    for (std::uint64_t which = layout.rank, inside = layout.cell.length; which-- != 0;) {
      const CopyAxis& axis = layout.axes[which];
      if (axis.length != 1 && reach(axis.step) < nearest) {
        nearest = reach(axis.step);
        width = inside;
      }
      inside *= axis.padded;
    }
    if (width < line_bytes || nearest >= line_bytes || layout.size >= Divisor::limit) return;
    band_ = Divisor(rows * width);
    end_ = static_cast<std::uint32_t>(layout.size - layout.size % (rows * width));
    width_ = static_cast<std::uint32_t>(width);
    shift_ = std::countr_zero(line_bytes / std::max(layout.code.bytes, 2U));
  }

  [[nodiscard]] bool empty() const { return end_ == 0; }

  /// The element that is copied at this turn. The columns that are left over go one by one.
  [[nodiscard]] __device__ std::uint32_t element_at(std::uint32_t turn) const {
    if (turn >= end_) return turn;
    const std::uint32_t at = band_.take_place(turn);
    const unsigned shift = at / rows >> shift_ < width_ >> shift_ ? shift_ : 0;
    const std::uint32_t column = (at / rows >> shift << shift) + (at & ((1U << shift) - 1));
    return (turn * rows + (at >> shift) % rows) * width_ + column;
  }

 private:
  static constexpr unsigned rows = 32;
  static constexpr unsigned line_bytes = 64;

  Divisor band_;
  std::uint32_t end_ = 0;  ///< Of the last whole band.
  std::uint32_t width_ = 0;
  unsigned shift_ = 0;  ///< A patch has 2^shift_ columns.
};

/// A thread finds and writes one element at a time, and so loses nothing by short runs.
template <class Word>
struct CopyElements {
  static constexpr unsigned most_axes = 3;

  CopyElements(const CopyLayout& layout, const Patches& order)
      : fills(layout.mode == PadMode::constant),
        fill(static_cast<Word>(layout.fill)),
        patches(order),
        offset(layout.offset),
        size(layout.size),
        task_size(layout.task_size) {
    if (layout.cell.length != 1) {
      const auto [length, step] = layout.cell;
      axes[rank++] = ShortAxis({{length, 0, length}, step}, layout.mode);
    }
    for (unsigned which = layout.rank; which-- != 0;)
      axes[rank++] = ShortAxis(layout.axes[which], layout.mode);
  }

  static bool can_copy(const CopyLayout& layout) {
    return layout.size < Divisor::limit && layout.rank + (layout.cell.length != 1) <= most_axes &&
           std::all_of(
               layout.axes, layout.axes + layout.rank,
               [&](const CopyAxis& axis) {
                 return axis.length != 0 && ShortAxis::suits(axis, layout.mode);
               });
  }

  __device__ void operator()(Block& block) const {
    constexpr unsigned depth = 8;
    const std::byte* const source = block.data<const std::byte>(0) + offset;
    Word* const target = block.data<Word>(1);
    const Range own = items_of({block.task(), block.task() + 1}, task_size, size);
    const auto end = static_cast<std::uint32_t>(own.end);
#pragma unroll 1
    for (auto first = static_cast<std::uint32_t>(own.begin) + threadIdx.x; first < end;
         first += depth * blockDim.x) {
      Word words[depth];
      std::uint32_t places[depth];
#pragma unroll
      for (unsigned i = 0; i < depth; ++i) {
        if (first + i * blockDim.x >= end) break;
        std::uint32_t index = places[i] = patches.element_at(first + i * blockDim.x);
        bool is_border = false;
        const std::byte* from = source;
#pragma unroll
        for (unsigned which = 0; which < most_axes; ++which) {
          if (which < rank)
            from += axes[which].offset_at(axes[which].padded.take_place(index), is_border);
        }
        words[i] = fills && is_border ? fill : *reinterpret_cast<const Word*>(from);
      }
#pragma unroll
      for (unsigned i = 0; i < depth; ++i) {
        if (first + i * blockDim.x < end) target[places[i]] = words[i];
      }
    }
  }

  bool fills;
  Word fill;
  unsigned rank = 0;
  ShortAxis axes[most_axes];  ///< From the last.
  Patches patches;
  std::int64_t offset;
  std::uint64_t size;
  std::uint64_t task_size;
};

}  // namespace

Kernel PaddedCopy::gpu() const {
  return dispatch_word(target_.dtype, [&]<class Word>(Word) {
    // The link wants wide accesses. In GPU memory, only long runs of a large copy repay the finding
    // of vectors.
    constexpr std::uint64_t least_vector_run = 384;
    constexpr std::uint64_t least_vector_size = 1 << 20;
    const CopyAxis& last = layout_.axes[layout_.rank - 1];
    const bool goes_on = layout_.cells_join() || layout_.cell.length == 1;
    const Patches patches(layout_);
    const bool wants_vectors =
        !memory_.on_device || !target_.on_device ||
        (layout_.cell.length * (goes_on ? last.length : 1) >= least_vector_run &&
         layout_.size >= least_vector_size && patches.empty());
    // Of host memory, a GPU may have been sent only the part that a lease needs.
    const auto readable = static_cast<std::int64_t>(memory_.on_device ? memory_.size : 0);
    return !wants_vectors && moves_whole_words_ && CopyElements<Word>::can_copy(layout_)
               ? kernel(CopyElements<Word>(layout_, patches))
               : kernel(CopyVectors<Word>{layout_, readable});
  });
}

}  // namespace yoke::detail
