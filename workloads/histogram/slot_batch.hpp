// The CPU's loops over a batch, which the compiler vectorizes for each instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "histogram/bin_axis.hpp"

namespace yoke::detail {

using OuterCounts = std::array<std::uint32_t, outer_slots>;

/// The byte that stands for a slot. An outer slot's byte may stand for an inner one too.
inline std::uint8_t byte_for(std::uint32_t slot) { return static_cast<std::uint8_t>(slot - 1); }

inline std::array<std::uint32_t, outer_slots> outer_of(std::uint32_t slot_count) {
  return {0, slot_count - 2, slot_count - 1};
}

/// Fills `slots` from as many samples. It is not for a DigitMap.
void map_to_slots(const AnySlotMap& map, const std::byte* samples, std::span<std::uint32_t> slots);

/// The same for one, where the first sample is at the `cursor`.
void map_to_digits(const DigitMap& map, DType dtype, const std::byte* samples, GroupCursor cursor,
                   std::span<std::uint32_t> slots);

/// Writes the byte for each of `slots`, and counts the outer ones into `outer`.
void narrow_to_bytes(std::span<const std::uint32_t> slots, std::uint32_t slot_count,
                     std::uint8_t* bytes, OuterCounts& outer);

/// Takes one more axis into the `places`, by joint_place.
void join_places(std::span<std::uint32_t> places, std::uint32_t cells, const std::uint32_t* next,
                 std::uint32_t next_cells);

/// Counts the outer places into `outer`, and makes them 0. So it does those that the `mask` leaves
/// out, without counting them. It may be null. Returns how many are left.
std::uint32_t clear_outer_places(std::span<std::uint32_t> places, std::uint32_t cells,
                                 const std::byte* mask, OuterCounts& outer);

/// Moves the slots that are `wanted` to the front, and returns them.
std::span<std::uint32_t> keep_only(Range wanted, std::span<std::uint32_t> slots);

void to_doubles(const std::byte* weights, DType dtype, std::span<double> amounts);

inline constexpr std::size_t most_channels = 4;

/// Deals samples of `size` bytes out to 2 to 4 planes, which start `pitch` bytes apart.
void split_channels(std::span<const std::byte> samples, std::size_t size, std::size_t channels,
                    std::byte* planes, std::size_t pitch);

}  // namespace yoke::detail
