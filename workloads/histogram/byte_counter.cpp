#include "histogram/byte_counter.hpp"

#include <algorithm>
#include <cstring>

namespace yoke::detail {
namespace {

// An increment must wait for the last one of the same counter, so neighbouring bytes, which are
// often equal, go to different tables.
class TableCounter final : public ByteCounter {
  void add_batch(std::span<const std::uint8_t> bytes, Prefetcher& ahead) override {
    std::array<Chunk, line_bytes / sizeof(Chunk)> line{};
    for (std::size_t at = 0; at < bytes.size(); at += line_bytes) {
      ahead.fetch(line_bytes);
      std::memcpy(line.data(), &bytes[at], sizeof(line));
      for (const Chunk chunk : line) {
        for (std::size_t k = 0; k < sizeof(Chunk); ++k) ++tables_[k][chunk >> (8 * k) & 0xFF];
      }
    }
  }

  [[nodiscard]] ByteCounts counts_of_batches() const override {
    ByteCounts counts{};
    for (const auto& table : tables_) {
      for (std::size_t value = 0; value < counts.size(); ++value) counts[value] += table[value];
    }
    return counts;
  }

  using Chunk = std::uint64_t;
  // The extra entries keep the tables' counters for one value from being 4 KiB apart, which the
  // CPU would take for a dependence.
  std::array<std::array<std::uint32_t, 256 + 8>, sizeof(Chunk)> tables_{};
};

}  // namespace

void ByteCounter::add(std::span<const std::uint8_t> bytes, Prefetcher& ahead) {
  while (bytes.size() >= line_bytes) {
    const auto batch = bytes.first(std::min(batch_size, bytes.size() / line_bytes * line_bytes));
    bytes = bytes.subspan(batch.size());
    if (all_equal(batch)) {
      ahead.fetch(batch.size());
      others_[batch.front()] += static_cast<std::uint32_t>(batch.size());
    } else {
      add_batch(batch, ahead);
    }
  }
  for (const std::uint8_t byte : bytes) ++others_[byte];
}

ByteCounts ByteCounter::counts() const {
  ByteCounts all = counts_of_batches();
  for (std::size_t value = 0; value < all.size(); ++value) all[value] += others_[value];
  return all;
}

// No target of Highway 1.0 implies GFNI.
ByteMethod best_byte_method() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("gfni") && __builtin_cpu_supports("avx512vbmi") &&
      __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bitalg")) {
    return ByteMethod::bit_matrix;
  }
#endif
  return ByteMethod::tables;
}

std::unique_ptr<ByteCounter> make_byte_counter([[maybe_unused]] ByteMethod method) {
#ifdef __x86_64__
  if (method == ByteMethod::bit_matrix) return make_bit_matrix_counter();
#endif
  return std::make_unique<TableCounter>();
}

}  // namespace yoke::detail
