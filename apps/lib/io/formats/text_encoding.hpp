// Turns the bytes of a text file into UTF-8.
#pragma once

#include <cstdint>
#include <string>

#include "io/formats/source.hpp"

namespace yoke::io {

/// The next block of text from byte `offset`, which it moves on. It is empty at the end.
/// A byte-order mark names the encoding. Without one the bytes come as they are, since UTF-8 and
/// the 8-bit code pages all spell a number as ASCII does.
std::string next_text(const Source& source, std::uint64_t& offset);

}  // namespace yoke::io
