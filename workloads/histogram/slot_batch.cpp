#include "histogram/slot_batch.hpp"

#include <algorithm>

#include "simd.hpp"

#define HWY_TARGET_INCLUDE "histogram/slot_batch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace yoke::detail::HWY_NAMESPACE {
namespace {

template <class Map>
HWY_FLATTEN void map_samples(Map map, const std::byte* bytes, std::size_t count,
                             std::uint32_t* __restrict slots) {
  const auto* samples = reinterpret_cast<const Map::Sample*>(bytes);
  if constexpr (requires { map.method; }) {
    if (map.method == EdgeMethod::compute) {
      for (std::size_t i = 0; i < count; ++i) slots[i] = map.by_computed_edge(samples[i]);
      return;
    }
    if (map.method == EdgeMethod::look_up) {
      for (std::size_t i = 0; i < count; ++i) slots[i] = map.by_stored_edge(samples[i]);
      return;
    }
  }
  for (std::size_t i = 0; i < count; ++i) slots[i] = map(samples[i]);
}

void map_batch(const AnySlotMap& any, const std::byte* samples, std::span<std::uint32_t> slots) {
  std::visit([&](const auto& map) { map_samples(map, samples, slots.size(), slots.data()); }, any);
}

HWY_FLATTEN void narrow_batch(std::span<const std::uint32_t> slots, std::uint32_t slot_count,
                              std::uint8_t* __restrict bytes, OuterCounts& outer) {
  std::uint32_t highest = 0;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    bytes[i] = byte_for(slots[i]);
    highest = std::max(highest, slots[i] - 1);
  }
  if (highest < slot_count - outer_slots) return;
  for (std::size_t which = 0; which < outer_slots; ++which) {
    outer[which] +=
        static_cast<std::uint32_t>(std::ranges::count(slots, outer_of(slot_count)[which]));
  }
}

}  // namespace
}  // namespace yoke::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

void map_to_slots(const AnySlotMap& map, const std::byte* samples, std::span<std::uint32_t> slots) {
  YOKE_WIDEST(map_batch)(map, samples, slots);
}

void narrow_to_bytes(std::span<const std::uint32_t> slots, std::uint32_t slot_count,
                     std::uint8_t* bytes, OuterCounts& outer) {
  YOKE_WIDEST(narrow_batch)(slots, slot_count, bytes, outer);
}

}  // namespace yoke::detail
#endif
