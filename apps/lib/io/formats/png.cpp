// PNG, through libpng. Samples come as stored: no gamma, no scaling and no palette look-up.
#include <png.h>

#include <array>
#include <csetjmp>
#include <cstdio>

#include "io/base/message.hpp"
#include "io/formats/reader.hpp"

namespace yoke::io {
namespace {

/// One pass over a file.
class PngDecoder {
 public:
  explicit PngDecoder(Source source) : source_(std::move(source)) {
    state_.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
    state_.info = png_create_info_struct(state_.png);
    if (state_.info == nullptr) throw Error("libpng could not start");
    guarded([png = state_.png, this] {
      png_set_read_fn(png, this, on_read);
      png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      // Skips text and colour profiles, which are compressed and may expand without bound.
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_read_info(png, state_.info);
    });
    const auto [png, info] = std::pair(state_.png, state_.info);
    layout_ = image_layout(png_get_bit_depth(png, info) == 16 ? DType::u16 : DType::u8,
                           png_get_image_height(png, info), png_get_image_width(png, info),
                           png_get_channels(png, info));
    if (png_get_rowbytes(png, info) > source_.size() * max_deflate_ratio / layout_.shape[0]) {
      refuse("it is truncated: {} bytes cannot hold a {} image", source_.size(), layout_.text());
    }
  }

  [[nodiscard]] const Layout& layout() const { return layout_; }

  [[nodiscard]] unsigned bits() const { return png_get_bit_depth(state_.png, state_.info); }

  [[nodiscard]] Palette palette() const {
    if (png_get_color_type(state_.png, state_.info) != PNG_COLOR_TYPE_PALETTE) return {};
    png_colorp colours = nullptr;
    png_bytep alphas = nullptr;
    int count = 0;
    int alpha_count = 0;
    png_get_PLTE(state_.png, state_.info, &colours, &count);
    png_get_tRNS(state_.png, state_.info, &alphas, &alpha_count, nullptr);
    Palette palette{.channels = alpha_count == 0 ? 3U : 4U};
    for (int at = 0; at < count; ++at) {
      palette.colours.insert(palette.colours.end(),
                             {colours[at].red, colours[at].green, colours[at].blue});
      if (alpha_count != 0) palette.colours.push_back(at < alpha_count ? alphas[at] : 255);
    }
    return palette;
  }

  void decode(std::byte* to) {
    const std::uint64_t rows = layout_.shape[0];
    const std::uint64_t row_bytes = layout_.bytes() / rows;
    guarded([=, png = state_.png, info = state_.info] {
      png_set_packing(png);
      if (std::endian::native == std::endian::little) png_set_swap(png);
      const int passes = png_set_interlace_handling(png);
      png_read_update_info(png, info);
      for (int pass = 0; pass < passes; ++pass) {
        for (std::uint64_t row = 0; row < rows; ++row) {
          png_read_row(png, reinterpret_cast<png_bytep>(to + row * row_bytes), nullptr);
        }
      }
      png_read_end(png, nullptr);
    });
  }

 private:
  struct State {
    png_structp png = nullptr;
    png_infop info = nullptr;

    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { png_destroy_read_struct(&png, &info, nullptr); }
  };

  /// libpng leaves `calls` by longjmp, so nothing in it may have a destructor.
  template <class Calls>
  void guarded(Calls calls) {
    // NOLINTNEXTLINE(*-err52-cpp, *-avoid-setjmp-longjmp)
    if (setjmp(png_jmpbuf(state_.png)) != 0) refuse("it is not a valid PNG: {}", error_.data());
    calls();
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto& error = static_cast<PngDecoder*>(png_get_error_ptr(png))->error_;
    (void)std::snprintf(error.data(), error.size(), "%s", message);
    png_longjmp(png, 1);
  }

  static void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

  static void on_read(png_structp png, png_bytep to, std::size_t count) {
    if (!static_cast<PngDecoder*>(png_get_io_ptr(png))->read_next(to, count)) {
      png_error(png, "the file is truncated or unreadable");
    }
  }

  bool read_next(void* to, std::size_t count) {
    try {
      source_.read(offset_, to, count);
    } catch (const Error&) {
      return false;
    }
    offset_ += count;
    return true;
  }

  Source source_;
  std::uint64_t offset_ = 0;
  std::array<char, 256> error_{};
  State state_;
  Layout layout_;
};

/// Calls `use(name, offset, length)` for each chunk's data, until it returns false.
template <class Use>
void for_each_chunk(const Source& source, Use use) {
  constexpr std::uint64_t lead = 8, checksum = 4;
  for (std::uint64_t at = lead;;) {
    const std::string start = source.peek(at, lead);
    const std::uint64_t length = number_in(start.substr(0, 4), std::endian::big);
    if (start.size() < lead || !use(start.substr(4), at + lead, length)) return;
    at += lead + length + checksum;
  }
}

/// An animation says how long it is before the first image, which is itself a frame only if it has
/// a control chunk.
std::uint64_t frames_in(const Source& source) {
  std::uint64_t frames = 1;
  for_each_chunk(source, [&](const std::string& name, std::uint64_t offset, std::uint64_t) {
    if (name == "acTL") frames += number_in(source.peek(offset, 4), std::endian::big);
    if (name == "fcTL" && frames > 1) --frames;
    return name != "IDAT";
  });
  return frames;
}

class PngReader final : public Reader {
 public:
  PngReader(Source source, const PngDecoder& header)
      : Reader(header.layout()),
        source_(std::move(source)),
        bits_(header.bits()),
        palette_(header.palette()) {}

  [[nodiscard]] Palette palette(std::uint64_t /*page*/) const override { return palette_; }

  [[nodiscard]] Metadata metadata() const override {
    constexpr std::string_view about_colours =
        "PLTE tRNS gAMA cHRM sRGB iCCP sBIT bKGD sPLT tIME cICP mDCV cLLI pCAL sCAL";
    Metadata metadata{.bits = bits_ < 8 ? bits_ : 0, .palette = palette_};
    for_each_chunk(source_,
                   [&](const std::string& name, std::uint64_t offset, std::uint64_t length) {
                     // A last letter in lower case says that the chunk does not depend on the
                     // pixels.
                     if (name[3] >= 'a' || about_colours.find(name) != std::string_view::npos) {
                       metadata.chunks.push_back({name, source_.peek(offset, length)});
                     } else if (name == "acTL") {
                       metadata.lose("its animation");
                     } else if (std::string_view("IHDR IDAT IEND hIST fcTL fdAT").find(name) ==
                                std::string_view::npos) {
                       metadata.lose("its chunk " + excerpt(name));
                     }
                     return name != "IEND";
                   });
    return metadata;
  }

  void read_page(std::uint64_t /*page*/, std::byte* to) const override {
    PngDecoder decoder(source_);
    if (decoder.layout() != layout()) refuse("it changed while it was being read");
    decoder.decode(to);
  }

 private:
  Source source_;
  unsigned bits_;
  Palette palette_;
};

}  // namespace

std::unique_ptr<Reader> open_png(const Source& source, const ReadOptions& options) {
  auto reader = std::make_unique<PngReader>(source, PngDecoder(source));
  if (const std::uint64_t frames = frames_in(source); frames > 1 && !options.page) {
    refuse(
        "it is an animated PNG of {} frames; save them as a TIFF stack, or give --page 0 to read "
        "the first",
        frames);
  }
  return reader;
}

}  // namespace yoke::io
