#include "histogram/narrowing.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace yoke::detail {
namespace {

// Written with vectors, since a plain loop would widen the samples to shift them.
bool narrow_cells(CellMap<std::uint16_t> map, const std::byte* samples, std::uint8_t* bytes) {
  constexpr std::size_t lanes = 32;
  using Keys [[gnu::vector_size(2 * lanes)]] = std::uint16_t;
  using Cells [[gnu::vector_size(lanes)]] = std::uint8_t;
  Keys furthest{};
  for (std::size_t at = 0; at < batch_samples; at += lanes) {
    Keys offsets;
    std::memcpy(&offsets, samples + 2 * at, sizeof(offsets));
    offsets -= map.first_sample();
    furthest = offsets > furthest ? offsets : furthest;
    const Cells cells = __builtin_convertvector(offsets >> map.shift, Cells);
    std::memcpy(bytes + at, &cells, sizeof(cells));
  }
  std::uint16_t most = 0;
  for (const auto offset : std::bit_cast<std::array<std::uint16_t, lanes>>(furthest)) {
    most = std::max(most, offset);
  }
  return most <= map.last - map.first;
}

}  // namespace

bool narrow_if_inside(const AnySlotMap& map, const std::byte* samples, std::uint8_t* bytes,
                      Isa isa) {
  const auto* cells = std::get_if<CellMap<std::uint16_t>>(&map);
  return cells != nullptr && run_as(isa, [=] { return narrow_cells(*cells, samples, bytes); });
}

}  // namespace yoke::detail
