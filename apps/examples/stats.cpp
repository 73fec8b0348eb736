// Counts one Array twice, and prints a stats dump of each run: example-stats [emulated]
#include <algorithm>
#include <iostream>
#include <string_view>
#include <yoke/histogram.hpp>
#include <yoke/stats.hpp>
#include <yoke/yoke.hpp>

int main(int argc, char** argv) try {
  const bool emulated = argc > 1 && std::string_view(argv[1]) == "emulated";
  yoke::Runtime runtime({.devices = emulated ? yoke::Devices::emulated() : yoke::Devices{}});
  yoke::Array<std::uint8_t> pixels(runtime, 1 << 24);
  std::ranges::fill(pixels.edit(), 7);

  yoke::Stats stats({.sinks = {yoke::text_sink(std::cout)}});
  for (int run = 0; run < 2; ++run) {
    yoke::histogram(runtime, pixels, {.bins = 256}, {.alpha = 0.25, .observers = {&stats}});
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
