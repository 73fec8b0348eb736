#include <algorithm>

#include "threshold.hpp"

void Threshold::cpu(const yoke::Claim& claim, std::uint64_t& count) const {
  const std::span<const float> in = claim.input<float>();
  std::uint8_t* const out = mask.data_as<std::uint8_t>() + claim.tasks().begin * task_size;
  // A byte store may alias anything. With a copy of the level, the loop below still vectorizes.
  const float limit = level;
  // A 16-bit count fills a vector with four times as many lanes, so it is emptied before it wraps.
  constexpr std::size_t stretch = 1 << 15;
  for (std::size_t first = 0; first < in.size(); first += stretch) {
    const std::size_t end = std::min(first + stretch, in.size());
    std::uint16_t marked = 0;
    for (std::size_t i = first; i < end; ++i) {
      const std::uint8_t mark = in[i] > limit ? 1 : 0;
      out[i] = mark;
      marked += mark;
    }
    count += marked;
  }
}
