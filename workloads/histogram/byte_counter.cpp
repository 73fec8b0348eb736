#include "histogram/byte_counter.hpp"

#include <cstring>

namespace yoke::detail {
namespace {

// An increment must wait for the last one of the same counter, so neighbouring bytes, which are
// often equal, go to different tables.
class TableCounter final : public ByteCounter {
 public:
  void add(std::span<const std::uint8_t> bytes) override {
    std::array<Chunk, 8> line{};
    std::size_t at = 0;
    for (; at + sizeof(line) <= bytes.size(); at += sizeof(line)) {
      prefetch_beyond<sizeof(line)>(&bytes[at]);
      std::memcpy(line.data(), &bytes[at], sizeof(line));
      for (const Chunk chunk : line) {
        for (std::size_t k = 0; k < sizeof(Chunk); ++k) ++tables_[k][chunk >> (8 * k) & 0xFF];
      }
    }
    for (const std::uint8_t byte : bytes.subspan(at)) ++tables_[0][byte];
  }

  [[nodiscard]] ByteCounts counts() const override {
    ByteCounts counts{};
    for (const auto& table : tables_) {
      for (std::size_t value = 0; value < counts.size(); ++value) counts[value] += table[value];
    }
    return counts;
  }

 private:
  using Chunk = std::uint64_t;
  // The extra entries keep the tables' counters for one value from being 4 KiB apart, which the
  // CPU would take for a dependence.
  std::array<std::array<std::uint32_t, 256 + 8>, sizeof(Chunk)> tables_{};
};

}  // namespace

std::unique_ptr<ByteCounter> make_byte_counter([[maybe_unused]] Isa isa) {
  if constexpr (is_x86) {
    if (isa == Isa::avx512_gfni) return make_bit_matrix_counter();
  }
  return std::make_unique<TableCounter>();
}

}  // namespace yoke::detail
