#include <png.h>

#include "files.hpp"

namespace yoke::io {
namespace {

using Pgm = FileTest;
using Png = FileTest;

TEST_F(Pgm, KeepsSamplesAsStored) {
  expect_array(save("P5\n2 1\n3\n\1\3"), "1x2 u8", {1, 3});
  expect_array(save("P5 1 2 4095\n\x0f\xff\1\2"), "2x1 u16", {4095, 258});
  expect_array(save("P2 #a\n#\n2 2 1500#b\r\n0 1500\n\t7 #c\n8"), "2x2 u16", {0, 1500, 7, 8});
  expect_array(save("P6 1 1 255 \1\2\3"), "1x1x3 u8", {1, 2, 3});
  EXPECT_TRUE(InputFile(save("P3 1 1 9 1 2 3")).layout().channels);
}

TEST_F(Pgm, TellsSamplesFromTheSpaceAfterTheHeader) {
  expect_array(save("P5 3 1 255\n\n #"), "1x3 u8", {10, 32, 35});
  expect_array(save("P5 2 1 255\r\n\1"), "1x2 u8", {10, 1});
  expect_array(save("P5\r\n2 1\r\n255\r\n\1\2"), "1x2 u8", {1, 2});
}

TEST_F(Pgm, NamesWhatIsWrong) {
  EXPECT_THAT(refusal(save("P5 2000000000 2000000000 255\n1")), HasSubstr("truncated"));
  EXPECT_THAT(refusal(save("P2 2000000000 2000000000 255\n1")), HasSubstr("truncated"));
  EXPECT_THAT(refusal(save("P5 4294967295 4294967295 255\n1")), HasSubstr("overflows"));
  EXPECT_THAT(refusal(save("P5 1 -1 255\n1")), HasSubstr("height"));
  EXPECT_THAT(refusal(save("P5 1 1 0\n1")), HasSubstr("maxval"));
  EXPECT_THAT(refusal(save("P5 1 1 65536\n12")), HasSubstr("maxval"));
  EXPECT_THAT(refusal(save("P5 1 1 255\n1P5 1 1 255\n2")), HasSubstr("more than the one"));
  EXPECT_THAT(refusal(save("P4 8 1\n1")), HasSubstr("P2 or P5"));
  EXPECT_THAT(read_refusal(save("P2 2 2 9 1 2 10 4")), HasSubstr("row 2, column 1"));
  EXPECT_THAT(read_refusal(save("P2 2 2 9 1 2 3 4x")), HasSubstr("row 2, column 2"));
  EXPECT_THAT(read_refusal(save("P2 2 2 9 1 2 3    ")), HasSubstr("after 3 of 4"));
  EXPECT_THAT(read_refusal(save("P2 1 1 9 1 2")), HasSubstr("more than the 1"));
}

struct PngKind {
  int colour;
  unsigned channels;
  unsigned bits;
};

constexpr unsigned png_side = 9;

Values png_samples(const PngKind& kind) {
  Values samples = counting(std::size_t{png_side} * png_side * kind.channels, 1U << kind.bits);
  if (kind.bits == 16) std::ranges::for_each(samples, [](double& sample) { sample *= 199; });
  return samples;
}

/// With `claimed_side`, the header promises a larger image than follows it.
std::string make_png(const PngKind& kind, int interlace, unsigned claimed_side = png_side) {
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp self, png_bytep data, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(self))->append(data, data + size);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_IHDR(png, info, claimed_side, claimed_side, static_cast<int>(kind.bits), kind.colour,
               interlace, 0, 0);
  png_set_gAMA(png, info, 0.5);
  const std::vector<png_color> palette(256, {9, 8, 7});
  if (kind.colour == PNG_COLOR_TYPE_PALETTE)
    png_set_PLTE(png, info, palette.data(), 1 << kind.bits);
  png_write_info(png, info);

  if (claimed_side == png_side) {
    const Values samples = png_samples(kind);
    const std::ptrdiff_t width = std::ptrdiff_t{png_side} * kind.channels;
    for (int pass = png_set_interlace_handling(png); pass > 0; --pass) {
      for (auto row = samples.begin(); row != samples.end(); row += width) {
        png_write_row(png, reinterpret_cast<png_const_bytep>(
                               pack_bits(Values(row, row + width), kind.bits).data()));
      }
    }
    png_write_end(png, info);
  } else {
    png_write_chunk(png, reinterpret_cast<png_const_bytep>("IDAT"), nullptr, 0);
  }
  png_destroy_write_struct(&png, &info);
  return bytes;
}

TEST_F(Png, KeepsSamplesAsStored) {
  const std::vector<std::pair<PngKind, std::string>> kinds{
      {{PNG_COLOR_TYPE_GRAY, 1, 1}, "9x9 u8"},    {{PNG_COLOR_TYPE_GRAY, 1, 4}, "9x9 u8"},
      {{PNG_COLOR_TYPE_GRAY, 1, 16}, "9x9 u16"},  {{PNG_COLOR_TYPE_PALETTE, 1, 2}, "9x9 u8"},
      {{PNG_COLOR_TYPE_PALETTE, 1, 8}, "9x9 u8"}, {{PNG_COLOR_TYPE_GA, 2, 8}, "9x9x2 u8"},
      {{PNG_COLOR_TYPE_RGB, 3, 8}, "9x9x3 u8"},   {{PNG_COLOR_TYPE_RGBA, 4, 16}, "9x9x4 u16"}};
  for (const auto& [kind, layout] : kinds) {
    for (const int interlace : {PNG_INTERLACE_NONE, PNG_INTERLACE_ADAM7}) {
      const std::string file = save(make_png(kind, interlace));
      expect_array(file, layout, png_samples(kind));
      EXPECT_EQ(InputFile(file).layout().channels, kind.channels > 1);
    }
  }
}

TEST_F(Png, RefusesDamage) {
  const PngKind grey{PNG_COLOR_TYPE_GRAY, 1, 8};
  EXPECT_THAT(refusal(save(make_png(grey, 0, 30000))), HasSubstr("cannot hold a 30000x30000"));
  std::string bytes = make_png(grey, 0);
  EXPECT_THAT(refusal(save(bytes.substr(0, 20))), HasSubstr("truncated"));
  EXPECT_THAT(read_refusal(save(bytes.substr(0, bytes.size() - 20))), HasSubstr("truncated"));
  bytes[bytes.size() - 13] ^= 1;
  EXPECT_THAT(read_refusal(save(bytes)), HasSubstr("CRC"));
}

}  // namespace
}  // namespace yoke::io
