// The GPU's two ways to make a padded copy.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "pad/padded_copy.hpp"
#include "yoke/kernel.cuh"

namespace yoke::detail {
namespace {

constexpr unsigned copy_vector_bytes = sizeof(uint4);

/// Reads 16 bytes by aligned words, of which the last may reach 3 bytes beyond them.
__device__ uint4 read_unaligned(const std::byte* from) {
  const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(from) % 4);
  const auto* const words = reinterpret_cast<const unsigned*>(from - skew);
  unsigned loaded[5];
#pragma unroll
  for (int k = 0; k < 5; ++k) loaded[k] = k < 4 || skew != 0 ? words[k] : 0;
  const auto word = [&](int k) { return __funnelshift_r(loaded[k], loaded[k + 1], 8 * skew); };
  return {word(0), word(1), word(2), word(3)};
}

/// A thread writes an aligned 16-byte vector at a time, which suits long runs.
template <class Word>
struct CopyVectors {
  CopyLayout layout;

  static constexpr unsigned per_vector = copy_vector_bytes / sizeof(Word);

  /// The first elements of a run that has enough.
  __device__ uint4 vector_of(const CopyRun& run, const std::byte* source) const {
    // The run's other elements keep that read inside the source.
    if (sizeof(Word) < 4 && layout.code.is_plain() && !run.fills && run.step == sizeof(Word) &&
        run.size >= per_vector + 4 && run.offset >= 4) {
      return read_unaligned(source + run.offset);
    }
    Word words[per_vector];
    const std::byte* from[per_vector];
    for (unsigned index = 0; index < per_vector; ++index) {
      words[index] = static_cast<Word>(layout.fill);
      from[index] = source + run.offset + index * run.step;
    }
    if (!run.fills) layout.code.decode(words, from);
    return with_bits_of<uint4>(words);
  }

  /// Copies the vector at the start of a run, and those of this thread's next ones that are in its
  /// first `size` elements. Says how many. To find a run takes longer than to copy a vector.
  __device__ unsigned copy_vectors(CopyRun run, std::uint64_t size, const std::byte* source,
                                   uint4* to) const {
    // Narrow elements take more registers to read.
    constexpr unsigned depth = sizeof(Word) < 4 ? sizeof(Word) : 4;
    const unsigned stride = blockDim.x * per_vector;
    uint4 vectors[depth];
    unsigned count = 0;
#pragma unroll
    for (unsigned k = 0; k < depth; ++k) {
      if (k * stride + per_vector > size) break;
      vectors[k] = vector_of(run, source);
      run.offset += stride * run.step;
      run.size -= stride;
      ++count;
    }
#pragma unroll
    for (unsigned k = 0; k < depth; ++k) {
      if (k < count) to[std::size_t{k} * blockDim.x] = vectors[k];
    }
    return count;
  }

  __device__ void operator()(Block& block) const {
    const std::byte* const source = block.data<const std::byte>(0);
    std::byte* const target = block.data<std::byte>(1);
    const Range own = items_of({block.task(), block.task() + 1}, layout.task_size, layout.size);
    const auto address = reinterpret_cast<std::uintptr_t>(target) + own.begin * sizeof(Word);
    const bool aligned = address % sizeof(Word) == 0;
    const auto skew = static_cast<unsigned>(address % copy_vector_bytes / sizeof(Word));
    const auto element = [&](const CopyRun& run, unsigned index) {
      return run.fills ? static_cast<Word>(layout.fill)
                       : layout.code.decode<Word>(source + run.offset + index * run.step);
    };
    for (std::uint64_t place = std::uint64_t{threadIdx.x} * per_vector; place < own.size() + skew;
         place += std::uint64_t{blockDim.x} * per_vector) {
      std::uint64_t at = own.begin + (place < skew ? 0 : place - skew);
      const std::uint64_t end = min(own.end, own.begin + place + per_vector - skew);
      while (at < end) {
        const CopyRun run = layout.run_at(at);
        const auto count = static_cast<unsigned>(min(run.size, end - at));
        std::byte* const to = target + at * sizeof(Word);
        if (count == per_vector && aligned) {
          const unsigned vectors =
              copy_vectors(run, min(run.size, own.end - at), source, reinterpret_cast<uint4*>(to));
          place += std::uint64_t{vectors - 1} * blockDim.x * per_vector;
          break;
        }
        at += count;
#pragma unroll 1
        for (unsigned index = 0; index < count; ++index) {
          const Word word = element(run, index);
          if (aligned) {
            reinterpret_cast<Word*>(to)[index] = word;
          } else {
            memcpy(to + index * sizeof(Word), &word, sizeof(Word));
          }
        }
      }
    }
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

  explicit CopyElements(const CopyLayout& layout)
      : fills(layout.mode == PadMode::constant),
        fill(static_cast<Word>(layout.fill)),
        patches(layout),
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
    // The link wants wide accesses. In GPU memory, only long runs repay the finding of vectors.
    constexpr std::uint64_t least_vector_run = 384;
    const CopyAxis& last = layout_.axes[layout_.rank - 1];
    const bool goes_on = layout_.cells_join() || layout_.cell.length == 1;
    const bool wants_vectors =
        !memory_.on_device || !target_.on_device ||
        (layout_.cell.length * (goes_on ? last.length : 1) >= least_vector_run &&
         Patches(layout_).empty());
    return !wants_vectors && moves_whole_words_ && CopyElements<Word>::can_copy(layout_)
               ? kernel(CopyElements<Word>(layout_))
               : kernel(CopyVectors<Word>{layout_});
  });
}

}  // namespace yoke::detail
