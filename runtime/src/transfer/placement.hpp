// Finds out where a job's memory lies.
#pragma once

#include <vector>

#include "memory/pin_table.hpp"
#include "yoke/workload.hpp"

namespace yoke::detail {

struct Placement {
  /// With no table, all host memory counts as pageable.
  Placement(const Plan& plan, PinTable* pins);

  Memory memory = Memory::pinned;
  /// The input is pageable, so it reaches a GPU through staging slots.
  bool staged = false;
  /// The pageable parts of Plan::shared, with overlaps joined.
  std::vector<Bytes> to_pin;
  /// Keeps what was found pinned that way.
  std::vector<Pin> held;
};

}  // namespace yoke::detail
