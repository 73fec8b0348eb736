// Finds out where a job's memory lies.
#pragma once

#include <vector>

#include "memory/pin_table.hpp"
#include "transfer/job_data.hpp"

namespace yoke::detail {

struct Placement {
  /// With no table, all host memory counts as pageable. With one, Arrays count as pinned.
  Placement(const JobData& data, PinTable* pins);

  Memory memory = Memory::pinned;
  /// The operands that reach a GPU through staging slots, because they are streamed or pageable.
  OperandSet staged;
  /// Some of those may be read more than once, so they are best copied on from their slot.
  bool copies_slots = false;
  /// The other pageable memory, with overlaps joined.
  std::vector<Bytes> to_pin;
  /// Keeps what was found pinned that way.
  std::vector<Pin> held;
};

}  // namespace yoke::detail
