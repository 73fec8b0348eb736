#include <iostream>
#include <yoke/algorithm.hpp>

int main() {
  yoke::Runtime runtime;
  const auto square = [] YOKE_HD(std::uint64_t i) { return i * i; };
  const auto [sum, report] =
      yoke::transform_reduce(runtime, {0, 11}, std::uint64_t{0}, std::plus{}, square);
  std::cout << sum;
}
