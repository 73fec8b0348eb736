// One pass over a table, in parallel. Nothing that it gives depends on the threads or the chunks.
#pragma once

#include <functional>
#include <span>

#include "io/formats/text_scan.hpp"

namespace yoke::io {

struct TablePass {
  unsigned threads = 1;
  std::size_t chunk_bytes = 0;
};

/// Gives `use` the values of each array for some rows at a time, in order, on any thread.
/// It throws InvalidArgument for the first fault in the file.
TableFacts scan_table(const Source& source, const TablePlan& plan, TablePass pass,
                      const std::function<void(std::span<const CellValues>)>& use);

}  // namespace yoke::io
