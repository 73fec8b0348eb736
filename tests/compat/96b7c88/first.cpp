#include <iostream>
#include <yoke/histogram.hpp>
#include <yoke/yoke.hpp>

int main() {
  yoke::Runtime runtime;
  yoke::Buffer<std::uint8_t> pixels(runtime, 1 << 30);
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<std::uint8_t>(i * i);

  for (int run = 0; run < 2; ++run) {
    const auto result = yoke::histogram(runtime, pixels, {.bins = 4, .range = {{0, 256}}});
    for (const std::uint64_t count : result.counts) std::cout << count << ' ';
    const yoke::TaskCounts tasks = result.report.tasks;
    std::cout << "| CPU " << tasks.cpu << " tasks, GPU " << tasks.gpu << " tasks\n";
  }
}
