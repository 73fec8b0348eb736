// The CPU's loops over a batch, which the compiler vectorizes for each instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "histogram/slots.hpp"

namespace yoke::detail {

using OuterCounts = std::array<std::uint32_t, outer_slots>;

/// The byte that stands for a slot. An outer slot's byte may stand for an inner one too.
inline std::uint8_t byte_for(std::uint32_t slot) { return static_cast<std::uint8_t>(slot - 1); }

inline std::array<std::uint32_t, outer_slots> outer_of(std::uint32_t slot_count) {
  return {0, slot_count - 2, slot_count - 1};
}

/// Fills `slots` from as many samples.
void map_to_slots(const AnySlotMap& map, const std::byte* samples, std::span<std::uint32_t> slots);

/// Writes the byte for each of `slots`, and counts the outer ones into `outer`.
void narrow_to_bytes(std::span<const std::uint32_t> slots, std::uint32_t slot_count,
                     std::uint8_t* bytes, OuterCounts& outer);

}  // namespace yoke::detail
