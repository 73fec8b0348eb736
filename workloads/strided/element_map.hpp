// How an element of a Strided is found and decoded. Both sides use it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <type_traits>

#include "strided/divisor.hpp"
#include "yoke/range.hpp"
#include "yoke/strided.hpp"

namespace yoke::detail {

/// The unsigned integer type of T's size.
template <class T>
using WordOf = std::conditional_t<sizeof(T) <= 2,
                                  std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class To, class From>
YOKE_HD To with_bits_of(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

template <class Word>
YOKE_HD Word reverse_bytes(Word word) {
  if constexpr (sizeof(Word) == 1) {
    return word;
  } else {
#ifdef __CUDA_ARCH__
    const std::uint64_t wide = word;
    const std::uint64_t high = __byte_perm(static_cast<unsigned>(wide), 0, 0x0123);
    const std::uint64_t low = __byte_perm(static_cast<unsigned>(wide >> 32), 0, 0x0123);
    return static_cast<Word>((high << 32 | low) >> (64 - 8 * sizeof(Word)));
#else
    if constexpr (sizeof(Word) == 2) return __builtin_bswap16(word);
    if constexpr (sizeof(Word) == 4) return __builtin_bswap32(word);
    if constexpr (sizeof(Word) == 8) return __builtin_bswap64(word);
#endif
  }
}

/// The bits of the f32 that equals an f16; a NaN is made quiet, as F16C does it. It has no branch,
/// so that loops over it vectorize, and no subnormal operand, which a program may have set the CPU
/// to flush.
YOKE_HD inline std::uint32_t widen_f16(std::uint32_t half) {
  constexpr std::uint32_t bias_change = (127 - 15) << 23;
  const auto size = static_cast<std::int32_t>(half & 0x7fff);
  const std::uint32_t quiet = size > 0x7c00 ? 1U << 22 : 0;
  const std::uint32_t normal =
      ((size << 13) + (size >= 0x7c00 ? 2 * bias_change : bias_change)) | quiet;
  const auto tiny = with_bits_of<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
  return (half & 0x8000) << 16 | (size < 0x400 ? tiny : normal);
}

struct ElementCode {
  Encoding encoding;
  bool swapped;
  unsigned bytes;  ///< Once it is decoded.

  [[nodiscard]] YOKE_HD bool is_half() const {
    return encoding == Encoding::f16 || encoding == Encoding::bf16;
  }
  [[nodiscard]] YOKE_HD unsigned stored_bytes() const { return is_half() ? 2 : bytes; }
  [[nodiscard]] YOKE_HD bool is_plain() const { return encoding == Encoding::plain && !swapped; }

  /// The bits of the f32 that a half is read as.
  [[nodiscard]] YOKE_HD std::uint32_t widened(std::uint32_t half) const {
    return encoding == Encoding::f16 ? widen_f16(half) : half << 16;
  }

  /// Word is the unsigned type of `bytes` bytes.
  template <class Word>
  YOKE_HD Word decode(const std::byte* from) const {
    if constexpr (sizeof(Word) == 4) {
      if (is_half()) return widened(stored<std::uint16_t>(from));
    }
    return as_read(stored<Word>(from));
  }

#ifdef __CUDACC__
  /// As decode, but every load is on its way before the first is needed.
  template <class Word, unsigned count>
  __device__ void decode(Word (&words)[count], const std::byte* const (&from)[count]) const {
    std::uintptr_t bits = 0;
    for (const std::byte* const each : from) bits |= reinterpret_cast<std::uintptr_t>(each);
    if (swapped || (bits & (stored_bytes() - 1)) != 0) {
      for (unsigned i = 0; i < count; ++i) words[i] = decode_rare<Word>(*this, from[i]);
    } else if (sizeof(Word) == 4 && is_half()) {
      for (unsigned i = 0; i < count; ++i)
        words[i] = *reinterpret_cast<const std::uint16_t*>(from[i]);
      for (Word& word : words) word = static_cast<Word>(widened(static_cast<std::uint32_t>(word)));
    } else {
      for (unsigned i = 0; i < count; ++i) words[i] = *reinterpret_cast<const Word*>(from[i]);
      for (Word& word : words) word = as_read(word);
    }
  }
#endif

 private:
#ifdef __CUDACC__
  template <class Word>
  [[gnu::noinline]] __device__ static Word decode_rare(ElementCode code, const std::byte* from) {
    return code.decode<Word>(from);
  }
#endif

  template <class Word>
  [[nodiscard]] YOKE_HD Word as_read(Word word) const {
    return sizeof(Word) == 1 && encoding == Encoding::truth ? Word{word != 0} : word;
  }

  template <class Word>
  YOKE_HD Word stored(const std::byte* from) const {
    const auto in_order = [&](Word word) { return swapped ? reverse_bytes(word) : word; };
#ifdef __CUDA_ARCH__
    // A kernel's memcpy goes by bytes.
    if (reinterpret_cast<std::uintptr_t>(from) % sizeof(Word) == 0)
      return in_order(*reinterpret_cast<const Word*>(from));
#endif
    Word word;
    memcpy(&word, from, sizeof(word));
    return in_order(word);
  }
};

/// A Strided in a form that a kernel can take.
struct ElementMap {
  ElementMap() = default;
  explicit ElementMap(const Strided& elements);

  /// From the start of the Strided's memory.
  [[nodiscard]] YOKE_HD std::int64_t offset_of(std::uint64_t index) const {
    std::int64_t at = offset;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (unsigned axis = rank - 1; axis != 0; --axis) {
      at += static_cast<std::int64_t>(take_place(index, axes[axis].length)) * axes[axis].step;
    }
    return at + static_cast<std::int64_t>(index) * axes[0].step;
  }

#ifdef __CUDACC__
  /// The same for two or three axes.
  [[nodiscard]] __device__ std::int64_t short_offset_of(std::uint32_t index) const {
    std::int64_t at = offset;
    if (rank == 3) at += divisors[1].take_place(index) * axes[2].step;
    at += divisors[0].take_place(index) * axes[1].step;
    return at + index * axes[0].step;
  }

  /// The elements at `index(i)`.
  template <class Word, unsigned count, class Index>
  __device__ void read(Word (&words)[count], const std::byte* memory, Index index) const {
    const std::byte* from[count];
    if (rank == 1) {
      for (unsigned i = 0; i < count; ++i)
        from[i] = memory + offset + static_cast<std::int64_t>(index(i)) * axes[0].step;
    } else if (is_short) {
#pragma unroll
      for (unsigned i = 0; i < count; ++i)
        from[i] = memory + short_offset_of(static_cast<std::uint32_t>(index(i)));
    } else {
#pragma unroll
      for (unsigned i = 0; i < count; ++i) from[i] = memory + offset_of(index(i));
    }
    code.decode(words, from);
  }

  /// Packs `count` elements from `first` on. All the block's threads call it.
  template <class Word>
  __device__ void read_tile(Word* tile, const std::byte* memory, std::uint64_t first,
                            unsigned count) const {
    constexpr unsigned depth = 4;
    for (unsigned at = threadIdx.x; at < count; at += depth * blockDim.x) {
      Word words[depth];
      read(words, memory, [&](unsigned i) { return first + min(at + i * blockDim.x, count - 1); });
#pragma unroll
      for (unsigned i = 0; i < depth; ++i) {
        if (at + i * blockDim.x < count) tile[at + i * blockDim.x] = words[i];
      }
    }
  }
#endif

  /// The bytes from one element to that `distance` after it, if that is the same throughout each
  /// stretch of `period` elements and they need no decoding; or else nothing.
  [[nodiscard]] std::optional<std::int64_t> plain_step(const std::byte* memory,
                                                       std::uint64_t distance,
                                                       std::uint64_t period) const;

  /// On the host, packs some elements at `to`.
  void read(const std::byte* memory, Range elements, std::byte* to) const;

  ElementCode code;
  unsigned rank;
  bool is_short;  ///< It has two or three axes, and the `divisors` serve for all but the first.
  Divisor divisors[2];  // NOLINT(*-avoid-c-arrays)
  std::int64_t offset;
  Stride axes[max_strided_axes];  // NOLINT(*-avoid-c-arrays)
};

/// On the host, packs `rows` of `columns` elements into rows at `to` that start `pitch` bytes
/// apart.
void decode_rows(ElementCode code, const std::byte* from, Stride rows, Stride columns,
                 std::byte* to, std::size_t pitch);

}  // namespace yoke::detail
