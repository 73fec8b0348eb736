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

/// Writes the byte for each of `slots`, and counts the outer ones into `outer`.
void narrow_to_bytes(std::span<const std::uint32_t> slots, std::uint32_t slot_count,
                     std::uint8_t* bytes, OuterCounts& outer);

/// What each sample of a batch adds to its slot: its weight, 1 or 0.
void weigh(const SampleSpan& batch, DType weight_type, const std::uint32_t* slots,
           std::uint32_t slot_count, double* amounts);

inline constexpr std::size_t most_channels = 4;

/// Deals samples of `size` bytes out to 2 to 4 planes, which start `pitch` bytes apart.
void split_channels(std::span<const std::byte> samples, std::size_t size, std::size_t channels,
                    std::byte* planes, std::size_t pitch);

}  // namespace yoke::detail
