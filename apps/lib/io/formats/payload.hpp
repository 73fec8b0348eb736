// Uncompressed elements, one after another: the body of .npy, raw, .iml and binary PGM files.
#pragma once

#include <bit>
#include <cstdint>

#include "io/formats/reader.hpp"

namespace yoke::io {

enum class Stored : std::uint8_t {
  as_is,
  boolean,  ///< Becomes u8, 0 or 1.
  half,     ///< Becomes f32.
};

struct PayloadEncoding {
  std::uint64_t offset = 0;
  std::endian endian = std::endian::little;
  Stored stored = Stored::as_is;
  bool fortran_order = false;
};

class PayloadReader final : public Reader {
 public:
  /// Throws InvalidArgument if the file is too short.
  PayloadReader(Source source, Layout layout, const PayloadEncoding& storage);

  void read_page(std::uint64_t page, std::byte* to) const override;
  /// In the order of the file.
  void read_range(std::uint64_t first, std::uint64_t count, std::byte* to) const;
  [[nodiscard]] bool is_fortran() const { return storage_.fortran_order; }

 private:
  [[nodiscard]] DType stored_type() const;

  Source source_;
  PayloadEncoding storage_;
};

/// Null unless the reader has ranges, in an order that will do.
inline const PayloadReader* by_range(const Reader& reader) {
  const auto* const payload = dynamic_cast<const PayloadReader*>(&reader);
  return payload != nullptr && reader.c_order && payload->is_fortran() ? nullptr : payload;
}

}  // namespace yoke::io
