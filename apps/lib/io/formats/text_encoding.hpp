// Turns the bytes of a text file into UTF-8.
#pragma once

#include <cstdint>
#include <string>

#include "io/formats/source.hpp"

namespace yoke::io {

/// Source::peek, with UTF-16 and UTF-32 converted. `offset` and `count` are multiples of 4.
/// A unit that is no character, or half of one, becomes U+FFFD. Other bytes come as they are, since
/// an 8-bit code page spells a number as ASCII does.
std::string peek_text(const Source& source, std::uint64_t offset, std::uint64_t count);

}  // namespace yoke::io
