// Prefetches a run of samples for the loops that take turns to work on it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "prefetch.hpp"

namespace yoke::detail {

/// Between them the loops ask for as much as they consume, each a share that suits its time. So
/// memory stays busy during those that read nothing from it.
class Prefetcher {
 public:
  explicit Prefetcher(const void* start) : next_(reinterpret_cast<std::uintptr_t>(start) + reach) {}

  void fetch(std::size_t bytes) {
    for (std::size_t line = 0; line < bytes / line_bytes; ++line) {
      prefetch(next_);
      next_ += line_bytes;
    }
  }

 private:
  /// A share may be asked for a whole ByteCounter batch late, and must still come in time.
  static constexpr std::size_t reach = 8192;

  std::uintptr_t next_;
};

}  // namespace yoke::detail
