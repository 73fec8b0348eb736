#include "transfer/placement.hpp"

#include <algorithm>

namespace yoke::detail {
namespace {

// Less than this is pinned sooner than workers can be set to stage it.
constexpr std::uint64_t least_staged_bytes = 32 << 20;

/// Whether pageable memory is better staged than pinned. Staging makes every lease short.
bool suits_staging(const Operand& operand, const Plan& plan) {
  if (operand.use().single_pass || operand.streamed()) return true;
  const bool short_leases_do = !plan.in_place && !plan.costly_claims && plan.max_lease == 0;
  return short_leases_do && !operand.writes() && !operand.whole() && !operand.same_as &&
         (!operand.use().row_map || operand.use().wrapped) &&
         operand.memory().size >= least_staged_bytes &&
         operand.bytes_of({0, 1}).size() <= least_staged_bytes / 16;
}

std::vector<Bytes> join_overlaps(std::vector<Bytes> ranges) {
  std::ranges::sort(ranges, {}, &Bytes::data);
  std::vector<Bytes> joined;
  for (const Bytes& next : ranges) {
    if (!joined.empty()) {
      Bytes& last = joined.back();
      const auto offset =
          reinterpret_cast<std::uintptr_t>(next.data) - reinterpret_cast<std::uintptr_t>(last.data);
      if (offset < last.size) {
        last.size = std::max(last.size, offset + next.size);
        continue;
      }
    }
    joined.push_back(next);
  }
  return joined;
}

}  // namespace

Placement::Placement(const JobData& data, PinTable* pins) {
  const std::span<const Operand> operands = data.operands();
  bool on_device = false;
  for (const Operand& operand : operands) {
    const Bytes& bytes = operand.memory();
    on_device = on_device || bytes.on_device;
    if (bytes.on_device || bytes.size == 0 || operand.array() != nullptr) continue;
    if (Pin pin = pins != nullptr && bytes.data != nullptr
                      ? pins->hold(bytes, use_of(bytes, operands))
                      : nullptr) {
      held.push_back(std::move(pin));
    } else if (suits_staging(operand, data.plan())) {
      staged.set(operand.index());
      copies_slots = copies_slots || !operand.use().single_pass;
    } else {
      to_pin.push_back(bytes);
    }
  }
  to_pin = join_overlaps(std::move(to_pin));
  if (on_device) {
    memory = Memory::device;
  } else if (pins == nullptr || staged.any() || !to_pin.empty()) {
    memory = Memory::pageable;
  }
}

}  // namespace yoke::detail
