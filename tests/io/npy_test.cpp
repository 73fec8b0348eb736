#include <cmath>
#include <thread>

#include "files.hpp"

namespace yoke::io {
namespace {

using Npy = FileTest;

TEST_F(Npy, ReadsEveryTypeVersionAndByteOrder) {
  const Values values{0, 1, 2, 100, 126, 127};
  for (const DType dtype : all_dtypes) {
    const std::string code = name(dtype).front() + std::to_string(size_of(dtype));
    for (const char version : {'\1', '\2', '\3'}) {
      for (const std::endian order : {std::endian::little, std::endian::big}) {
        const std::string fields =
            npy_fields((order == std::endian::big ? ">" : "<") + code, "2, 3");
        SCOPED_TRACE(fields);
        expect_array(save(npy_with(fields, encode(values, dtype, order), version)),
                     "2x3 " + std::string(name(dtype)), values);
      }
    }
  }
}

TEST_F(Npy, ReadsOtherWritersHeadersAtAnyAlignment) {
  for (std::string header = R"({"shape":(2L,),u'fortran_order':False,'descr':'<f8'})";
       header.size() < 62; header += ' ') {
    expect_array(save(npy_with(header, encode({1.5, -2}, DType::f64))), "2 f64", {1.5, -2});
  }
}

TEST_F(Npy, ReadsScalarsAndEmptyArrays) {
  expect_array(save(npy_with(npy_fields("|u1", "", true), "\7")), "scalar u8", {7});
  expect_array(save(npy_with(npy_fields("<i2", "3, 0", true))), "3x0 i16", {});
}

TEST_F(Npy, TurnsFortranOrderIntoCOrder) {
  // The larger shapes take several tiles down and across.
  using Shape = std::array<std::size_t, 3>;
  for (const auto& [a, b, c] :
       {Shape{2, 3, 4}, Shape{1, 5, 1}, Shape{3, 701, 67}, Shape{2, 1, 70001}}) {
    Values stored(a * b * c);
    for (std::size_t i = 0; i < stored.size(); ++i) {
      stored[i / (b * c) + i / c % b * a + i % c * a * b] = static_cast<double>(i);
    }
    const std::string shape = std::to_string(a) + "," + std::to_string(b) + "," + std::to_string(c);
    expect_array(save(npy_with(npy_fields(">i4", shape, true),
                               encode(stored, DType::i32, std::endian::big))),
                 Layout{DType::i32, {a, b, c}}.text(), counting(stored.size()));
  }
}

TEST_F(Npy, WidensBoolAndHalf) {
  expect_array(save(npy_with(npy_fields("|b1", "3,"), encode({0, 1, 255}, DType::u8))), "3 u8",
               {0, 1, 1});

  const Values bits{0x3c00, 0xc100, 0x0001, 0x83ff, 0x7bff, 0xfc00, 0x8000, 0x7e00};
  const std::string file =
      save(npy_with(npy_fields(">f2", "8,"), encode(bits, DType::u16, std::endian::big)));
  const HostArray halves = InputFile(file).read();
  EXPECT_EQ(halves.layout().dtype, DType::f32);
  EXPECT_THAT(values_of(halves), testing::ElementsAre(1, -2.5, 0x1p-24, -1023 * 0x1p-24, 65504,
                                                      -HUGE_VAL, 0, testing::IsNan()));
  EXPECT_TRUE(std::signbit(values_of(halves)[6]));
}

TEST_F(Npy, ReadsRangesFromSeveralThreads) {
  constexpr std::size_t part = 140000;
  const Values values = counting(3 * part, 65521);
  const InputFile file(
      save(npy_with(npy_fields(">u2", "420000,"), encode(values, DType::u16, std::endian::big))));
  ASSERT_TRUE(file.has_ranges());
  std::vector<std::uint16_t> got(values.size());
  std::vector<std::thread> threads;
  for (std::size_t first = 0; first < got.size(); first += part) {
    threads.emplace_back(
        [&, first] { file.read_range(first, std::span(got).subspan(first, part)); });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(values_of(got), values);
  EXPECT_THROW(file.read_range(1, got), InvalidArgument);
  EXPECT_THROW(file.read_range(UINT64_MAX, std::span(got).first(2)), InvalidArgument);
}

TEST_F(Npy, NamesWhatIsWrongWithAHeader) {
  std::string many_axes;
  for (int axis = 0; axis < 65; ++axis) many_axes += "1,";
  const std::vector<std::pair<std::string, std::string>> cases{
      {npy_with(npy_fields("<c16", "1,")), "complex"},
      {npy_with(npy_fields("|O", "1,")), "Python objects"},
      {npy_with(npy_fields("<f16", "1,")), "\"<f16\""},
      {npy_with("{'descr': [('a', '<i4')], 'fortran_order': False, 'shape': (1,)}"), "record"},
      {npy_with(npy_fields("<f8", "1000000000000,"), "12345678"), "truncated"},
      {npy_with(npy_fields("<u2", "2,"), "123"), "truncated"},
      {npy_with(npy_fields("|u1", "4294967296, 4294967296")), "overflows"},
      {npy_with(npy_fields("|u1", "0, 4294967296, 4294967296")), "overflows"},
      {npy_with(npy_fields("|u1", "99999999999999999999,")), "overflows"},
      {npy_with(npy_fields("|u1", "-1,")), "0 or more"},
      {npy_with(npy_fields("|u1", many_axes), "1"), "over 64 axes"},
      {npy_with("{'descr': '|u1', 'shape': (0,)}"), "fortran_order"},
      {npy_with("{'descr': '|u1"), "malformed"},
      {npy_with(npy_fields("|u1", "0,"), "", 4), "version 4.0"},
      {npy_with(npy_fields("|u1", "0,")).substr(0, 30), "truncated inside"},
      {npy_with("", "", 2).replace(8, 4, "\xff\xff\xff\xff"), "the limit is"},
  };
  for (const auto& [bytes, cause] : cases) EXPECT_THAT(refusal(save(bytes)), HasSubstr(cause));
}

}  // namespace
}  // namespace yoke::io
