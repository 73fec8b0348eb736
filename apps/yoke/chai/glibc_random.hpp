// The numbers of srand and rand, which are below 2^31. Chai's known answers rest on them.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>

namespace yoke::chai {

class GlibcRandom {
 public:
  explicit GlibcRandom(unsigned seed) { initstate_r(seed, state_.data(), state_.size(), &data_); }
  GlibcRandom(const GlibcRandom&) = delete;
  GlibcRandom& operator=(const GlibcRandom&) = delete;

  std::uint32_t operator()() {
    std::int32_t value = 0;
    random_r(&data_, &value);
    return value;
  }

 private:
  alignas(std::int32_t) std::array<char, 128> state_{};
  random_data data_{};
};

}  // namespace yoke::chai
