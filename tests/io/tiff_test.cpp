#include <tiffio.h>

#include "files.hpp"

namespace yoke::io {
namespace {

struct TiffImage {
  DType dtype = DType::u8;
  unsigned bits = 8;
  unsigned rows = 21;
  unsigned cols = 19;
  unsigned channels = 1;
  bool planar = false;
  bool tiled = false;
  int compression = COMPRESSION_NONE;
  std::vector<std::pair<std::uint32_t, unsigned>> fields{};  ///< Set last.
  std::string description{};
  unsigned first = 0;

  [[nodiscard]] double sample(unsigned index) const {
    return (first + index) % (bits < 8 ? 1U << bits : 127);
  }

  [[nodiscard]] Values samples() const {
    Values all;
    for (unsigned index = 0; index < rows * cols * channels; ++index) all.push_back(sample(index));
    return all;
  }
};

constexpr unsigned tiff_block = 16;

std::string tiff_block_bytes(const TiffImage& image, unsigned top, unsigned left, unsigned plane) {
  const unsigned height = image.tiled ? tiff_block : std::min(tiff_block, image.rows - top);
  const unsigned width = image.tiled ? tiff_block : image.cols;
  std::string bytes;
  for (unsigned row = top; row < top + height; ++row) {
    Values line;
    for (unsigned i = plane; i < width * image.channels; i += image.planar ? image.channels : 1) {
      line.push_back(image.sample((row * image.cols + left) * image.channels + i));
    }
    bytes += image.bits % 8 == 0 ? encode(line, image.dtype) : pack_bits(line, image.bits);
  }
  return bytes;
}

void write_tiff_page(TIFF* tiff, const TiffImage& image) {
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image.cols);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image.rows);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, image.bits);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, image.channels);
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
               is_float(image.dtype)    ? SAMPLEFORMAT_IEEEFP
               : is_signed(image.dtype) ? SAMPLEFORMAT_INT
                                        : SAMPLEFORMAT_UINT);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
               image.channels == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISWHITE);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
               image.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, image.compression);
  TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, image.description.c_str());
  TIFFSetField(tiff, image.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, tiff_block);
  if (image.tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, tiff_block);
  for (const auto& [tag, value] : image.fields) TIFFSetField(tiff, tag, value);

  const auto write = image.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
  std::uint32_t index = 0;
  for (unsigned plane = 0; plane < (image.planar ? image.channels : 1); ++plane) {
    for (unsigned top = 0; top < image.rows; top += tiff_block) {
      for (unsigned left = 0; left < image.cols; left += image.tiled ? tiff_block : image.cols) {
        std::string bytes = tiff_block_bytes(image, top, left, plane);
        ASSERT_GT(write(tiff, index++, bytes.data(), std::ssize(bytes)), 0);
      }
    }
  }
  ASSERT_EQ(TIFFWriteDirectory(tiff), 1);
}

class Tiff : public FileTest {
 protected:
  /// In `mode`, b is big-endian and 8 is BigTIFF.
  std::string make(const std::vector<TiffImage>& pages, const char* mode = "w") {
    TIFF* const tiff = TIFFOpen(path("made").c_str(), mode);
    for (const TiffImage& page : pages) write_tiff_page(tiff, page);
    TIFFClose(tiff);
    return path("made");
  }
};

TEST_F(Tiff, ReadsEveryTypeInEitherByteOrderAndOffsetSize) {
  for (const DType dtype : all_dtypes) {
    const TiffImage image{.dtype = dtype, .bits = static_cast<unsigned>(8 * size_of(dtype))};
    for (const char* const mode : {"wl", "wb", "wl8", "wb8"}) {
      expect_array(make({image}, mode), "21x19 " + std::string(name(dtype)), image.samples());
    }
  }
}

TEST_F(Tiff, ReadsEveryArrangementOfSamples) {
  for (const unsigned bits : {1U, 2U, 4U, 8U, 12U, 16U}) {
    for (const int compression :
         {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS}) {
      for (unsigned form = 0; form < 4; ++form) {
        SCOPED_TRACE(testing::Message()
                     << bits << " bits, codec " << compression << ", form " << form);
        const TiffImage image{.dtype = bits > 8 ? DType::u16 : DType::u8,
                              .bits = bits,
                              .channels = 3,
                              .planar = form % 2 == 1,
                              .tiled = form >= 2,
                              .compression = compression};
        expect_array(make({image}, "wb"), bits > 8 ? "21x19x3 u16" : "21x19x3 u8", image.samples());
      }
    }
  }
}

TEST_F(Tiff, WidensHalfFloats) {
  const TiffImage image{.dtype = DType::u16,
                        .bits = 16,
                        .rows = 1,
                        .cols = 3,
                        .fields = {{TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP}}};
  expect_array(make({image}, "wb"), "1x3 f32", {0, 0x1p-24, 0x2p-24});
}

TEST_F(Tiff, PoolsOrPicksThePagesOfAStack) {
  const TiffImage first{.rows = 1, .cols = 2};
  const TiffImage second{.rows = 1, .cols = 2, .first = 2};
  const TiffImage thumbnail{
      .rows = 1, .cols = 1, .fields = {{TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE}}};
  const std::string stack = make({first, thumbnail, second});
  expect_array(stack, "2x1x2 u8", {0, 1, 2, 3});
  expect_array(stack, "1x2 u8", {2, 3}, {.page = 1});
  EXPECT_THAT(refusal(stack, {.page = 2}), HasSubstr("pages are 0 to 1"));

  const InputFile file(stack);
  ASSERT_EQ(file.pages(), 2U);
  HostArray page(file.page_layout(1));
  file.read_page(1, page);
  EXPECT_EQ(values_of(page), (Values{2, 3}));
  EXPECT_THROW(file.read_page(2, page), InvalidArgument);

  expect_array(make({first, {.rows = 3, .cols = 1, .first = 2}}), "5 u8", counting(5));
  const std::string mixed = make({{.dtype = DType::i8}, second});
  EXPECT_THAT(refusal(mixed), HasSubstr("mixed types"));
  expect_array(mixed, "1x2 u8", {2, 3}, {.page = 1});
}

TEST_F(Tiff, ReadsAStackThatHasOneDirectory) {
  // Three pages' worth of samples, under a directory whose height is then cut to that of one.
  const auto run = [&](const std::string& description) {
    std::string bytes = contents(make({{.rows = 3, .cols = 2, .description = description}}));
    const std::string height = encode({TIFFTAG_IMAGELENGTH, TIFF_SHORT, 1, 0}, DType::u16);
    bytes.at(bytes.find(height) + height.size()) = 1;
    return bytes;
  };
  // MetaMorph counts planes by the length of a field, here the description under another tag.
  std::string metamorph = run("ab");
  metamorph.replace(metamorph.find(encode({TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII}, DType::u16)), 4,
                    encode({33629, TIFF_BYTE}, DType::u16));
  for (const std::string& bytes : {run("ImageJ=1.54\nimages=3\nslices=3\n"),
                                   run(R"({"shape": [3, 1, 2], "truncated": true})"), metamorph}) {
    expect_array(save(bytes), "3x1x2 u8", counting(6));
    expect_array(save(bytes), "1x2 u8", {4, 5}, {.page = 2});
  }
  const std::string cut_short = save(run("ImageJ=1.54\nimages=3000\n"));
  EXPECT_THAT(refusal(cut_short), HasSubstr("truncated"));
  expect_array(cut_short, "1x2 u8", {0, 1}, {.page = 0});
}

TEST_F(Tiff, RefusesWhatItCannotReadWhole) {
  EXPECT_THAT(refusal(make({{.dtype = DType::f64,
                             .bits = 64,
                             .fields = {{TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_COMPLEXIEEEFP}}}})),
              HasSubstr("complex"));
  EXPECT_THAT(
      refusal(make({{.compression = COMPRESSION_LZW, .fields = {{TIFFTAG_IMAGEWIDTH, 1000000}}}})),
      HasSubstr("strip 0 of a 21x1000000 u8 image"));

  const std::string two_pages = contents(make({{}, {}}));
  EXPECT_THAT(refusal(save(two_pages.substr(0, two_pages.size() - 200))), HasSubstr("truncated"));
  std::string packed = contents(make({{.compression = COMPRESSION_ADOBE_DEFLATE}}));
  EXPECT_THAT(read_refusal(save(packed.replace(8, 4, "\xff\xff\xff\xff"))), HasSubstr("damaged"));
}

}  // namespace
}  // namespace yoke::io
