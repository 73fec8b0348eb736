// Seeded test data that is the same on every platform.
#pragma once

#include <cstdint>
#include <iterator>
#include <vector>

#include "yoke/view.hpp"

namespace yoke::test {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// SplitMix64.
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }

  /// From `least` to `most`, both included.
  std::uint64_t between(std::uint64_t least, std::uint64_t most) {
    return least + next() % (most - least + 1);
  }
  bool one_in(std::uint64_t times) { return next() % times == 0; }
  /// In [0, 1).
  double real() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  template <class Choices>
  auto pick(const Choices& choices) {
    return *std::next(std::begin(choices), next() % std::size(choices));
  }

 private:
  std::uint64_t state_;
};

/// Host elements of a type that is chosen at run time.
class Values {
 public:
  Values(DType dtype, std::uint64_t size)
      : dtype_(dtype), size_(size), words_(size_of(dtype) * size / 8 + 1) {}
  explicit Values(View host);

  [[nodiscard]] View view() const { return {words_.data(), size_, dtype_}; }
  [[nodiscard]] MutableView view() { return {words_.data(), size_, dtype_}; }
  [[nodiscard]] Values first(std::uint64_t size) const {
    return Values({words_.data(), size, dtype_});
  }

  /// By their bits.
  bool operator==(const Values&) const = default;

 private:
  DType dtype_;
  std::uint64_t size_;
  std::vector<std::uint64_t> words_;
};

/// Integers over their whole type, and floats in [-1000, 1000).
Values random_values(Random& random, DType dtype, std::uint64_t size);
/// The same, with each one zero by the given chance.
Values values_with_zeros(Random& random, DType dtype, std::uint64_t size, double chance);

}  // namespace yoke::test
