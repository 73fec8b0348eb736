// Finds out where a job's memory lies.
#pragma once

#include <span>
#include <vector>

#include "memory/pin_table.hpp"
#include "transfer/operand.hpp"

namespace yoke::detail {

struct Placement {
  /// With no table, all host memory counts as pageable. With one, Arrays count as pinned.
  Placement(std::span<const Operand> operands, PinTable* pins);

  Memory memory = Memory::pinned;
  /// The input is pageable, so it reaches a GPU through staging slots.
  bool staged = false;
  /// The other pageable memory, with overlaps joined.
  std::vector<Bytes> to_pin;
  /// Keeps what was found pinned that way.
  std::vector<Pin> held;
};

}  // namespace yoke::detail
