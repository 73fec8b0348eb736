#include "property.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  check_parser(yoke::io::Format::text, {reinterpret_cast<const char*>(data), size});
  return 0;
}
