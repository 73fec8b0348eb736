#include "histogram/byte_counter.hpp"

#include <cstring>

namespace yoke::detail {
namespace {

// An increment must wait for the last one of the same counter, so neighbouring bytes, which are
// often equal, go to different tables.
ByteCounts count_bytes_by_tables(std::span<const std::uint8_t> bytes) {
  using Word = std::uint64_t;
  // The extra entries keep the tables' counters for one value from being 4 KiB apart, which the
  // CPU would take for a dependence.
  std::array<std::array<std::uint32_t, 256 + 8>, sizeof(Word)> tables{};
  std::array<Word, 8> line{};
  std::size_t at = 0;
  for (; at + sizeof(line) <= bytes.size(); at += sizeof(line)) {
    prefetch_beyond<sizeof(line)>(&bytes[at]);
    std::memcpy(line.data(), &bytes[at], sizeof(line));
    for (const Word word : line) {
      for (std::size_t k = 0; k < sizeof(Word); ++k) ++tables[k][word >> (8 * k) & 0xFF];
    }
  }
  ByteCounts counts{};
  for (const std::uint8_t byte : bytes.subspan(at)) ++counts[byte];
  for (const auto& table : tables) {
    for (std::size_t value = 0; value < counts.size(); ++value) counts[value] += table[value];
  }
  return counts;
}

}  // namespace

ByteCounts count_bytes(std::span<const std::uint8_t> bytes, [[maybe_unused]] Isa isa) {
  if constexpr (is_x86) {
    if (isa == Isa::avx512_gfni) return count_bytes_by_bit_matrix(bytes);
  }
  return count_bytes_by_tables(bytes);
}

}  // namespace yoke::detail
