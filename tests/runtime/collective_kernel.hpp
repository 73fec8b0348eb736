#pragma once

#include <cstdint>
#include <span>

#include "yoke/range.hpp"

namespace yoke::test {

/// x -> scale * x + shift. Composing these is associative, but does not commute.
struct Affine {
  std::uint32_t scale;
  std::uint32_t shift;

  YOKE_HD static Affine of(unsigned thread, unsigned round) {
    return {2 * (thread + round) + 3, thread * thread + round};
  }
  [[nodiscard]] YOKE_HD Affine then(Affine next) const {
    return {next.scale * scale, next.scale * shift + next.shift};
  }
  bool operator==(const Affine&) const = default;
};

/// One block calls block_reduce round after round, with no barrier of its own in between, and then
/// warp_reduce on `lanes` lanes. Each call fills `threads` of the pinned `results`.
void compose_in_a_block(unsigned threads, unsigned rounds, unsigned lanes,
                        std::span<Affine> results);

}  // namespace yoke::test
