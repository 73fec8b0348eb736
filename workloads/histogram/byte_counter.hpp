// The CPU's histogram of raw bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "histogram/prefetcher.hpp"

namespace yoke::detail {

using ByteCounts = std::array<std::uint32_t, 256>;

/// Whether `values`, of which there is at least one, are all the same.
template <class T>
bool all_equal(std::span<T> values) {
  return values.front() == values.back() &&
         std::equal(values.begin() + 1, values.end(), values.begin());
}

class ByteCounter {
 public:
  /// The bytes that it best takes at once, when they are made on the fly.
  static constexpr std::size_t batch_size = 3840;

  virtual ~ByteCounter() = default;
  /// It fetches as many bytes `ahead` as it is given.
  void add(std::span<const std::uint8_t> bytes, Prefetcher& ahead);
  /// How often each value has occurred, modulo 2^32.
  [[nodiscard]] ByteCounts counts() const;

 private:
  /// Whole cache lines, and at most a batch.
  virtual void add_batch(std::span<const std::uint8_t> bytes, Prefetcher& ahead) = 0;
  [[nodiscard]] virtual ByteCounts counts_of_batches() const = 0;

  /// Of the batches that were all one value, and of the bytes after the last line.
  ByteCounts others_{};
};

enum class ByteMethod : std::uint8_t {
  tables,
  bit_matrix,  ///< Needs AVX-512 with GFNI, VBMI, VBMI2 and BITALG, as on Ice Lake and Zen 4.
};

/// The quickest that this CPU runs.
ByteMethod best_byte_method();

std::unique_ptr<ByteCounter> make_byte_counter(ByteMethod method);
std::unique_ptr<ByteCounter> make_bit_matrix_counter();

}  // namespace yoke::detail
