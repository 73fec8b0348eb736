#include "bench/pattern.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

namespace yoke::bench {
namespace {

/// Levels in [0, 1), with 24 bits so that an f32 holds them.
std::vector<float> levels(Texture texture) {
  std::mt19937_64 engine(2024);  // NOLINT(*-random-generator-seed): the data must repeat
  const auto draw = [&] { return static_cast<float>(engine() >> 40) * 0x1p-24F; };
  std::vector<float> all(Pattern::period, 0.4F);
  float shade = 0.5F;
  for (float& level : all) {
    if (texture == Texture::uniform) level = draw();
    if (texture != Texture::photo) continue;
    shade = draw() < 0.005F ? draw() : std::clamp(shade + (draw() - 0.5F) / 256, 0.0F, 0.99F);
    level = std::min(shade + draw() / 128, 0.999F);
  }
  return all;
}

}  // namespace

std::string_view name(Texture texture) {
  if (texture == Texture::uniform) return "uniform";
  return texture == Texture::constant ? "constant" : "photo";
}

void in_parallel(std::uint64_t count, std::uint64_t grain,
                 const std::function<void(std::uint64_t, std::uint64_t)>& body) {
  tbb::parallel_for(tbb::blocked_range<std::uint64_t>(0, count, std::max<std::uint64_t>(grain, 1)),
                    [&](const auto& range) { body(range.begin(), range.end()); });
}

Pattern::Pattern(DType dtype, Texture texture) : dtype_(dtype), bytes_(period * size_of(dtype)) {
  const std::vector<float> all = levels(texture);
  dispatch(dtype, [&](auto zero) {
    using T = decltype(zero);
    const double scale = std::ldexp(1.0, is_float(dtype) ? 0 : std::numeric_limits<T>::digits);
    std::ranges::transform(all, reinterpret_cast<T*>(bytes_.data()),
                           [&](float level) { return static_cast<T>(level * scale); });
  });
}

void Pattern::fill(void* to, std::uint64_t size) const {
  const std::uint64_t length = bytes_.size();
  in_parallel(size / length + 1, 1, [&](std::uint64_t begin, std::uint64_t end) {
    for (std::uint64_t at = begin * length; at < end * length; at += length) {
      std::memcpy(static_cast<std::byte*>(to) + at, bytes_.data(), std::min(length, size - at));
    }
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
