#include "bench/pattern.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "bench/parallel.hpp"

namespace yoke::bench {
namespace {

/// Levels in [0, 1), with 24 bits so that an f32 holds them.
std::vector<float> levels(Distribution distribution) {
  std::mt19937_64 engine(2024);  // NOLINT(*-random-generator-seed): the data must repeat
  const auto draw = [&] { return static_cast<float>(engine() >> 40) * 0x1p-24F; };
  std::vector<float> all(Pattern::period, 0.4F);
  float shade = 0.5F;
  for (float& level : all) {
    if (distribution == Distribution::uniform) level = draw();
    if (distribution != Distribution::photo) continue;
    shade = draw() < 0.005F ? draw() : std::clamp(shade + (draw() - 0.5F) / 256, 0.0F, 0.99F);
    level = std::min(shade + draw() / 128, 0.999F);
  }
  return all;
}

}  // namespace

std::string_view name(Distribution distribution) {
  if (distribution == Distribution::uniform) return "uniform";
  return distribution == Distribution::constant ? "constant" : "photo";
}

Pattern::Pattern(DType dtype, Distribution distribution)
    : dtype_(dtype), bytes_(period * size_of(dtype)) {
  const std::vector<float> all = levels(distribution);
  dispatch(dtype, [&](auto zero) {
    using T = decltype(zero);
    const double scale = std::ldexp(1.0, is_float(dtype) ? 0 : std::numeric_limits<T>::digits);
    std::ranges::transform(all, reinterpret_cast<T*>(bytes_.data()),
                           [&](float level) { return static_cast<T>(level * scale); });
  });
}

void Pattern::fill(void* to, std::uint64_t size) const {
  const std::uint64_t length = bytes_.size();
  for_each_index(size / length + 1, 1, [&](std::uint64_t index) {
    const std::uint64_t at = index * length;
    std::memcpy(static_cast<std::byte*>(to) + at, bytes_.data(), std::min(length, size - at));
  });
}

bool Pattern::matches(const void* data, std::uint64_t offset, std::uint64_t size) const {
  for (std::uint64_t done = 0; done < size;) {
    const std::uint64_t phase = (offset + done) % bytes_.size();
    const std::uint64_t length = std::min(size - done, bytes_.size() - phase);
    if (std::memcmp(static_cast<const std::byte*>(data) + done, &bytes_[phase], length) != 0)
      return false;
    done += length;
  }
  return true;
}

}  // namespace yoke::bench
