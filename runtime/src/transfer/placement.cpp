#include "transfer/placement.hpp"

#include <algorithm>

namespace yoke::detail {
namespace {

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

Placement::Placement(std::span<const Operand> operands, PinTable* pins) {
  bool on_device = false;
  for (const Operand& operand : operands) {
    const Bytes& bytes = operand.memory();
    on_device = on_device || bytes.on_device;
    if (bytes.on_device || bytes.size == 0 || operand.array() != nullptr) continue;
    if (Pin pin = pins != nullptr && bytes.data != nullptr
                      ? pins->hold(bytes, use_of(bytes, operands))
                      : nullptr) {
      held.push_back(std::move(pin));
    } else if (operand.role() == Operand::Role::input) {
      staged = true;
    } else {
      to_pin.push_back(bytes);
    }
  }
  to_pin = join_overlaps(std::move(to_pin));
  if (on_device) {
    memory = Memory::device;
  } else if (pins == nullptr || staged || !to_pin.empty()) {
    memory = Memory::pageable;
  }
}

}  // namespace yoke::detail
