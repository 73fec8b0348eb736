#include <iostream>
#include <vector>
#include <yoke/histogram.hpp>

int main() {
  const std::vector<int> samples{0, 1, 1, 2, 2, 2};
  yoke::Runtime runtime;
  for (const auto count : yoke::histogram(runtime, samples, {.bins = 3}).counts) {
    std::cout << count << ';';
  }
}
