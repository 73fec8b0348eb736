// What must hold for any bytes at all. The fuzzers and the seeded tests both check it.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

#include "io/formats/input_file.hpp"

namespace yoke::io {

/// Says whether the bytes were accepted. Throws std::logic_error unless they are either refused in
/// one printable line, or give an array no larger than they can spell, with every byte written.
inline bool check_parser(Format format, std::string_view bytes) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throw std::logic_error("cannot store the input");
  }
  try {
    const InputFile input("/proc/self/fd/" + std::to_string(file), {.format = format});
    if (input.layout().size() > bytes.size()) throw std::logic_error("more elements than bytes");
    const HostArray over_zeros = input.read();
    HostArray over_ones(input.layout());
    auto* const second = static_cast<char*>(over_ones.view().data);
    std::fill_n(second, input.layout().bytes(), '\xff');
    input.read_into(over_ones);
    if (!std::equal(second, second + input.layout().bytes(),
                    static_cast<const char*>(over_zeros.view().data))) {
      throw std::logic_error("an element was left unwritten");
    }
    return true;
  } catch (const InvalidArgument& error) {
    const std::string_view message = error.what();
    if (std::ranges::any_of(message, [](char c) { return c < ' ' || c > '~'; })) {
      throw std::logic_error("a message is not one printable line");
    }
    return false;
  }
}

}  // namespace yoke::io
