// For a job whose tasks find their own way about a Strided.
#pragma once

#include "yoke/access.hpp"
#include "yoke/strided.hpp"

namespace yoke::detail {

/// Its memory, as bytes.
inline View memory_of(const Strided& elements) {
  const Bytes memory = elements.memory();
  View view(memory.data, memory.size, DType::u8, memory.on_device);
  view.array = memory.array;
  return view;
}

}  // namespace yoke::detail
