// What the scripts cannot reach from outside the program.
#include <gmock/gmock.h>

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "chai/chai.hpp"
#include "io/base/array.hpp"
#include "sdk/data/seeded.hpp"

namespace yoke::cli {
namespace {

using testing::HasSubstr;

TEST(Seeding, AnElementDependsOnlyOnTheSeedAndItsIndex) {
  for (const DType dtype : all_dtypes) {
    io::HostArray whole({dtype, {100}});
    Seeding{7}.fill_stretch(whole.view(), 0);
    for (std::uint64_t first = 0; first < 18; ++first) {
      io::HostArray part({dtype, {21}});
      Seeding{7}.fill_stretch(part.view(), first);
      EXPECT_EQ(plugin::difference(part.view(), io::slice(whole.view(), first, 21)), "")
          << name(dtype);
    }
    io::HostArray other({dtype, {100}});
    Seeding{8}.fill_stretch(other.view(), 0);
    EXPECT_NE(plugin::difference(other.view(), whole.view()), "") << name(dtype);
  }
}

TEST(Difference, ComparesBitsSizesAndTypes) {
  const std::vector<double> values{1, NAN, 0.0};
  const std::vector<double> negative_zero{1, NAN, -0.0};
  const std::vector<double> shorter{1, NAN};
  const std::vector<float> narrower{1, NAN, 0};
  EXPECT_EQ(plugin::difference(values, values), "");
  EXPECT_EQ(plugin::difference(values, negative_zero), "element 2 is 0, and the reference has -0");
  EXPECT_THAT(plugin::difference(values, shorter), HasSubstr("2 elements"));
  EXPECT_THAT(plugin::difference(values, narrower), HasSubstr("f32"));
}

TEST(ChaiPad, TheCheckRefusesNanAnywhere) {
  const PadOptions matrix{.rows = 3, .cols = 4, .pad = 2};
  std::vector<double> unpadded(12);
  std::vector<double> padded(18);
  Seeding{}.fill_stretch(unpadded, 0);
  reference::pad(unpadded, padded, matrix);
  ASSERT_EQ(chai_pad_mismatch(padded, matrix), "");
  for (std::size_t i = 0; i < padded.size(); ++i) {
    std::vector<double> spoilt = padded;
    spoilt[i] = NAN;
    EXPECT_THAT(chai_pad_mismatch(spoilt, matrix), HasSubstr("is nan")) << i;
  }
}

}  // namespace
}  // namespace yoke::cli
