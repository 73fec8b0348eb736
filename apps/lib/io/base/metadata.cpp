#include "io/base/metadata.hpp"

#include <tiffio.h>

#include <algorithm>

namespace yoke::io {

std::string number_as_bytes(std::uint64_t value, std::size_t size, std::endian order) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8U) bytes += static_cast<char>(value & 0xffU);
  if (order == std::endian::big) std::ranges::reverse(bytes);
  return bytes;
}

std::uint64_t number_in(std::string_view bytes, std::endian order) {
  std::uint64_t number = 0;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    const std::size_t at = order == std::endian::big ? index : bytes.size() - 1 - index;
    number = number << 8U | static_cast<std::uint8_t>(bytes[at]);
  }
  return number;
}

TiffTag TiffTag::of_text(const std::string& text) {
  return {TIFF_ASCII, text.size() + 1, text + '\0'};
}

template <class T>
TiffTag TiffTag::of(const std::vector<T>& values, std::endian order) {
  constexpr TIFFDataType whole = sizeof(T) == 2   ? TIFF_SHORT
                                 : sizeof(T) == 4 ? TIFF_LONG
                                                  : TIFF_LONG8;
  TiffTag tag{std::is_integral_v<T> ? whole : TIFF_DOUBLE, values.size()};
  for (const T value : values) {
    if constexpr (std::is_integral_v<T>) {
      tag.bytes += number_as_bytes(value, sizeof value, order);
    } else {
      tag.bytes += number_as_bytes(std::bit_cast<std::uint64_t>(value), sizeof value, order);
    }
  }
  return tag;
}

template TiffTag TiffTag::of(const std::vector<std::uint16_t>&, std::endian);
template TiffTag TiffTag::of(const std::vector<std::uint32_t>&, std::endian);
template TiffTag TiffTag::of(const std::vector<std::uint64_t>&, std::endian);
template TiffTag TiffTag::of(const std::vector<double>&, std::endian);

std::vector<double> TiffTag::numbers(std::endian order) const {
  std::vector<double> numbers;
  if (type != TIFF_SHORT && type != TIFF_LONG && type != TIFF_DOUBLE) return numbers;
  const std::size_t size = TIFFDataWidth(static_cast<TIFFDataType>(type));
  for (std::string_view rest = bytes; rest.size() >= size; rest.remove_prefix(size)) {
    const std::uint64_t word = number_in(rest.substr(0, size), order);
    numbers.push_back(type == TIFF_DOUBLE ? std::bit_cast<double>(word)
                                          : static_cast<double>(word));
  }
  return numbers;
}

void Metadata::lose(const std::string& what) {
  if (std::ranges::count(lost, what) == 0) lost.push_back(what);
}

}  // namespace yoke::io
