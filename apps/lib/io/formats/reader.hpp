// What each format gives to InputFile. Adding a format takes an open_ function and a way to detect
// it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "io/base/metadata.hpp"
#include "io/formats/input_file.hpp"
#include "io/formats/source.hpp"

namespace yoke::io {

/// What a file says of the samples of a page that are not data.
struct Nodata {
  std::optional<Scalar> value{};
  bool by_gdal = false;         ///< A float that is near `value` stands for it, by GDAL's rule.
  std::vector<Scalar> pixel{};  ///< A pixel is not data if each channel holds its value here.
  bool masked = false;
  bool has_gaps = false;  ///< Some samples are absent. read_mask marks them, whatever the options.
  std::string fault{};    ///< Why what the file declares cannot be followed.
};

/// InputFile checks every argument, so a reader need not. Reads may come from several threads.
class Reader {
 public:
  explicit Reader(Layout layout) : layout_(std::move(layout)) {}
  virtual ~Reader() = default;

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] virtual std::uint64_t pages() const { return 1; }
  [[nodiscard]] virtual const Layout& page_layout(std::uint64_t /*page*/) const { return layout_; }
  virtual void read_page(std::uint64_t page, std::byte* to) const = 0;

  [[nodiscard]] virtual Nodata nodata(std::uint64_t /*page*/) const { return {}; }
  /// Of a masked page: a u8 for each pixel or each sample, which is 0 where it is not data.
  [[nodiscard]] virtual HostArray read_mask(std::uint64_t /*page*/) const {
    return HostArray({DType::u8, {0}});
  }

  /// Empty unless the page's samples are indices into one.
  [[nodiscard]] virtual Palette palette(std::uint64_t /*page*/) const { return {}; }
  [[nodiscard]] virtual Metadata metadata() const { return {}; }
  [[nodiscard]] virtual bool rounds() const { return false; }

  Remarks remarks;
  std::string unread;    ///< Such as "its other arrays", which a copy of the samples would lack.
  bool c_order = false;  ///< That of ReadOptions.
  OtherColumns other_columns;

 private:
  Layout layout_;
};

/// Each checks that the file can hold what its header promises.
std::unique_ptr<Reader> open_npy(const Source& source);
std::unique_ptr<Reader> open_pgm(const Source& source);
std::unique_ptr<Reader> open_png(const Source& source, const ReadOptions& options);
std::unique_ptr<Reader> open_tiff(const Source& source, const ReadOptions& options);
/// A chunk of the default size stays in a core's cache while it is parsed.
std::unique_ptr<Reader> open_text(const Source& source, const ReadOptions& options,
                                  const std::shared_ptr<KeptValues>& kept,
                                  std::size_t chunk_bytes = std::size_t{1} << 18);
std::unique_ptr<Reader> open_raw(const Source& source, const ReadOptions& options);
std::unique_ptr<Reader> open_iml(const Source& source, const ReadOptions& options);

inline Layout image_layout(DType dtype, std::uint64_t rows, std::uint64_t cols,
                           std::uint64_t channels) {
  if (channels == 1) return {dtype, {rows, cols}};
  return {dtype, {rows, cols, channels}, true};
}

/// The most that one byte of a Deflate stream can expand to.
inline constexpr std::uint64_t max_deflate_ratio = 1032;

}  // namespace yoke::io
