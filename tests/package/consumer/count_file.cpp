#include <iostream>
#include <yoke/histogram.hpp>
#include <yoke/io.hpp>

int main(int argc, char** argv) {
  yoke::Runtime runtime;
  const yoke::io::Dataset files(std::vector<std::string>(argv + 1, argv + argc));
  const yoke::HistogramRun counted =
      yoke::histogram(runtime, files.view(), {.bins = 3}, {.read_input = files.reader()});
  for (const std::uint64_t count : counted.counts) std::cout << count << ';';
}
