// The bytes of one array that a GPU has as it slides down the array. tests/models/slide.pml checks
// that none is overwritten before it has gone back.
#pragma once

#include <cstdint>
#include <span>

#include "transfer/array_state.hpp"
#include "transfer/operand.hpp"

namespace yoke::detail {

/// New bytes follow the last in a Ring, so they take the place of the oldest, and none ever moves.
class SlidingWindow {
 public:
  /// For so many bytes in use at once. Each lease in flight may leave a gap, to keep the alignment.
  static std::uint64_t ring_bytes(std::uint64_t held) {
    return held + (lease_slots + 1) * gpu_alignment;
  }

  explicit SlidingWindow(std::span<char> ring) : ring_(ring) {}

  /// Takes in `entering`. Returns where the array's byte 0 stands, for bytes from `oldest` on.
  char* advance(std::uint64_t oldest, Range entering) {
    if (!entering.empty()) {
      head_ += (entering.begin - head_) % gpu_alignment + entering.size();
      end_ = entering.end;
    }
    return displace(ring_.data(), (head_ - (end_ - oldest)) % ring_.size() - oldest);
  }

 private:
  std::span<char> ring_;
  std::uint64_t head_ = 0;  ///< How far the ring has been filled, counting each time round.
  std::uint64_t end_ = 0;   ///< The array's byte that would go there.
};

}  // namespace yoke::detail
