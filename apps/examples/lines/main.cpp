// Counts the lines of a made-up text: example-lines [emulated]
#include <iostream>
#include <string>
#include <string_view>

#include "lines.hpp"

int main(int argc, char** argv) try {
  const bool emulated = argc > 1 && std::string_view(argv[1]) == "emulated";
  std::string text;
  for (int line = 0; line < 1'000'000; ++line) text += std::to_string(line) + '\n';

  yoke::Runtime runtime({.devices = emulated ? yoke::Devices::emulated() : yoke::Devices{}});
  CountLines job{yoke::bytes_of(text)};
  const yoke::Report report = runtime.run(job, {.policy = yoke::Policy::dynamic});
  std::cout << job.lines << " lines; tasks: " << report.tasks.cpu << " on the CPU, "
            << report.tasks.gpu << " on the GPU (" << report.device << ")\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
