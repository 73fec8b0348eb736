// Counts bytes with no store for each byte, after a method described by Harold Aptroot.
//
// The bytes are sorted into four queues by their top two bits. In a queue, a byte becomes the
// 64-bit word that has only the bit set that its low six bits name, and the histogram is then the
// number of words that have each bit set: a positional popcount, which carry-save adders do for
// 512 bits at a time.
//
// It uses intrinsics because Highway 1.0 has neither GFNI's affine transform nor a rotation by a
// count in each lane.
#include <immintrin.h>

#include <algorithm>
#include <bit>

#include "histogram/byte_counter.hpp"

#define YOKE_BIT_MATRIX \
  gnu::target("avx512f,avx512bw,avx512dq,avx512vbmi,avx512vbmi2,avx512bitalg,gfni,popcnt")

namespace yoke::detail {
namespace {

constexpr std::size_t vector_size = 64;
/// The bytes that go through the adders at once: 16 vectors of 8 words.
constexpr std::size_t group_size = 2 * vector_size;
// A queue's count of sixteens, up to 8 for each group, must fit in a byte.
static_assert((ByteCounter::batch_size / group_size + 1) * 8 < 256);

constexpr std::array<std::uint8_t, vector_size> transposed_bytes = [] {
  std::array<std::uint8_t, vector_size> order{};
  for (std::size_t i = 0; i < order.size(); ++i)
    order[i] = static_cast<std::uint8_t>(i % 8 * 8 + i / 8);
  return order;
}();

/// Byte i of the result is the number of the eight words that have bit i set.
[[YOKE_BIT_MATRIX]] inline __m512i count_positions(__m512i words) {
  const __m512i by_byte =
      _mm512_maskz_permutexvar_epi8(~0ULL, _mm512_loadu_si512(&transposed_bytes), words);
  const __m512i each_bit = _mm512_set1_epi64(static_cast<long long>(0x8040201008040201));
  return _mm512_popcnt_epi8(_mm512_gf2p8affine_epi64_epi8(each_bit, by_byte, 0));
}

/// Adds two bits to each bit of `sum`, and returns the carries.
[[YOKE_BIT_MATRIX]] inline __m512i add_bits(__m512i& sum, __m512i a, __m512i b) {
  constexpr int parity = 0x96;
  // The majority of the three, from two of them and their parity. No register needs a copy so.
  constexpr int carry_given_parity = 0xD4;
  sum = _mm512_ternarylogic_epi64(sum, a, b, parity);
  return _mm512_ternarylogic_epi64(a, b, sum, carry_given_parity);
}

/// The words for every eighth byte from `bytes` on. A rotation uses only the low six bits of its
/// count, so the other bytes need no masking.
[[YOKE_BIT_MATRIX]] inline __m512i one_hot(const std::uint8_t* bytes) {
  return _mm512_maskz_rolv_epi64(0xFF, _mm512_set1_epi64(1), _mm512_loadu_si512(bytes));
}

class PendingBits {
 public:
  [[nodiscard]] std::uint8_t* end() { return &bytes_[size_]; }

  /// Counts the whole groups before `new_end`, and keeps the rest. It fetches half as much.
  [[YOKE_BIT_MATRIX]] void drain(const std::uint8_t* new_end, std::span<std::uint32_t, 64> counts,
                                 Prefetcher& ahead) {
    Digits digits = digits_;
    __m512i sixteens = _mm512_setzero_si512();
    const std::uint8_t* group = bytes_.data();
    for (; group + group_size <= new_end; group += group_size) {
      ahead.fetch(vector_size);
      const __m512i first = add_vector(digits, group);
      const __m512i carries =
          add_bits(digits.eights, first, add_vector(digits, group + vector_size));
      sixteens = _mm512_add_epi8(sixteens, count_positions(carries));
    }
    digits_ = digits;
    add_to(counts, sixteens, 16);
    size_ = static_cast<std::size_t>(new_end - group);
    _mm512_store_si512(bytes_.data(), _mm512_load_si512(group));
    _mm512_store_si512(&bytes_[vector_size], _mm512_load_si512(group + vector_size));
  }

  [[YOKE_BIT_MATRIX]] void finish(std::span<std::uint32_t, 64> counts) const {
    add_to(counts, count_positions(digits_.ones), 1);
    add_to(counts, count_positions(digits_.twos), 2);
    add_to(counts, count_positions(digits_.fours), 4);
    add_to(counts, count_positions(digits_.eights), 8);
    for (std::size_t i = 0; i < size_; ++i) ++counts[bytes_[i] % 64];
  }

 private:
  /// A four-bit counter for each bit of eight words.
  struct Digits {
    __m512i ones, twos, fours, eights;
  };

  /// Adds the words of 64 bytes, and returns the carries into the eights.
  [[YOKE_BIT_MATRIX]] static __m512i add_vector(Digits& digits, const std::uint8_t* bytes) {
    const __m512i first = add_four(digits, bytes);
    return add_bits(digits.fours, first, add_four(digits, bytes + 4));
  }

  [[YOKE_BIT_MATRIX]] static __m512i add_four(Digits& digits, const std::uint8_t* bytes) {
    const __m512i first = add_bits(digits.ones, one_hot(bytes), one_hot(bytes + 1));
    const __m512i second = add_bits(digits.ones, one_hot(bytes + 2), one_hot(bytes + 3));
    return add_bits(digits.twos, first, second);
  }

  [[YOKE_BIT_MATRIX]] static void add_to(std::span<std::uint32_t, 64> counts, __m512i amounts,
                                         std::uint32_t weight) {
    const auto bytes = std::bit_cast<std::array<std::uint8_t, vector_size>>(amounts);
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += weight * bytes[i];
  }

  // Room for what was kept, a batch, and the loads and stores that reach past the end.
  alignas(vector_size) std::array<std::uint8_t, ByteCounter::batch_size + 3 * group_size> bytes_{};
  std::size_t size_ = 0;
  Digits digits_{};
};

[[YOKE_BIT_MATRIX]] inline void append(std::uint8_t*& end, __m512i bytes, __mmask64 chosen) {
  // Merging into `bytes`, as against zeroing, avoids a false dependence on some CPUs.
  _mm512_storeu_si512(end, _mm512_mask_compress_epi8(bytes, chosen, bytes));
  end += std::popcount(_cvtmask64_u64(chosen));
}

std::span<std::uint32_t, 64> quarter(ByteCounts& counts, std::size_t index) {
  return std::span<std::uint32_t, 64>(&counts[64 * index], 64);
}

class BitMatrixCounter final : public ByteCounter {
  [[YOKE_BIT_MATRIX, nodiscard]] ByteCounts counts_of_batches() const override {
    ByteCounts all = counts_;
    for (std::size_t index = 0; index < queues_.size(); ++index)
      queues_[index].finish(quarter(all, index));
    return all;
  }

  [[YOKE_BIT_MATRIX]] void add_batch(std::span<const std::uint8_t> bytes,
                                     Prefetcher& prefetcher) override {
    Prefetcher ahead =
        prefetcher;  // A copy stays in a register, which no store of bytes can alias.
    std::array ends{queues_[0].end(), queues_[1].end(), queues_[2].end(), queues_[3].end()};
    for (std::size_t at = 0; at < bytes.size(); at += vector_size) {
      if (at % group_size != 0) ahead.fetch(vector_size);
      const __m512i vector = _mm512_loadu_si512(&bytes[at]);
      const __mmask64 top = _mm512_movepi8_mask(vector);
      const __mmask64 second = _mm512_movepi8_mask(_mm512_add_epi8(vector, vector));
      append(ends[0], vector, ~(top | second));
      append(ends[1], vector, ~top & second);
      append(ends[2], vector, top & ~second);
      append(ends[3], vector, top & second);
    }
    for (std::size_t index = 0; index < queues_.size(); ++index) {
      queues_[index].drain(ends[index], quarter(counts_, index), ahead);
    }
    prefetcher = ahead;
  }

  std::array<PendingBits, 4> queues_;
  ByteCounts counts_{};
};

}  // namespace

std::unique_ptr<ByteCounter> make_bit_matrix_counter() {
  return std::make_unique<BitMatrixCounter>();
}

}  // namespace yoke::detail
