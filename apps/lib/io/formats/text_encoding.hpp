// Turns the bytes of a text file into UTF-8.
#pragma once

#include <cstdint>
#include <string>

#include "io/formats/source.hpp"

namespace yoke::io {

/// Appends the text of about `count` bytes from `offset`, which it moves on. `count` is at least 4.
/// A byte-order mark names the encoding. Without one the bytes come as they are, since UTF-8 and
/// the 8-bit code pages all spell a number as ASCII does.
void append_text(const Source& source, std::uint64_t& offset, std::size_t count, std::string& text);

}  // namespace yoke::io
