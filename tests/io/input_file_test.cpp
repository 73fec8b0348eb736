#include <sys/stat.h>

#include <thread>

#include "files.hpp"

namespace yoke::io {
namespace {

using Raw = FileTest;
using Detection = FileTest;
using Input = FileTest;

TEST_F(Raw, TakesItsLayoutFromTheOptions) {
  const std::string file = save("head!" + encode(counting(6), DType::i16, std::endian::big));
  ReadOptions options{.dtype = DType::i16, .endian = std::endian::big, .offset = 5};
  expect_array(file, "6 i16", counting(6), options);
  options.rows = 2;
  expect_array(file, "2x3 i16", counting(6), options);
  options.cols = 2;
  expect_array(file, "2x2 i16", counting(4), options);
  options.rows.reset();
  expect_array(file, "3x2 i16", counting(6), options);
  options.size = 2;
  expect_array(file, "1x2 i16", counting(2), options);
  expect_array(save(""), "0 f32", {}, {.dtype = DType::f32});
}

TEST_F(Raw, RefusesALayoutThatTheFileDoesNotHave) {
  const std::string file = save(std::string(12, '\1'), "data.raw");
  constexpr DType u16 = DType::u16;
  EXPECT_THAT(refusal(file), HasSubstr("give --dtype"));
  EXPECT_THAT(refusal(file, {.dtype = DType::f64}), HasSubstr("not a whole number of f64"));
  EXPECT_THAT(refusal(file, {.dtype = u16, .offset = 13}), HasSubstr("past its end"));
  EXPECT_THAT(refusal(file, {.dtype = u16, .size = 7}), HasSubstr("too short"));
  EXPECT_THAT(refusal(file, {.dtype = u16, .rows = 4}), HasSubstr("divide by --rows 4"));
  EXPECT_THAT(refusal(file, {.dtype = u16, .cols = 0}), HasSubstr("divide by --cols 0"));
  EXPECT_THAT(refusal(file, {.dtype = u16, .size = 5, .rows = 2, .cols = 3}),
              HasSubstr("--size 5"));
  EXPECT_THAT(refusal(file, {.dtype = u16, .rows = 1ULL << 62, .cols = 4}), HasSubstr("overflows"));
}

TEST_F(Raw, ReadsRangesOfAFileLargerThanMemory) {
  constexpr std::uint64_t size = 8ULL << 40;
  const std::string sparse = save("", "huge.raw");
  std::ofstream(sparse, std::ios::binary).seekp(size - 1).put('\7');
  const InputFile file(sparse, {.dtype = DType::u8});
  std::vector<std::uint8_t> tail(2);
  file.read_range(size - 2, tail);
  EXPECT_EQ(values_of(tail), (Values{0, 7}));
  EXPECT_THAT([&] { (void)file.read(); },
              testing::ThrowsMessage<InvalidArgument>(HasSubstr("8388608 MiB of memory")));
}

TEST_F(Raw, ReadsImlAsBigEndianPixels) {
  const std::string pixels = encode({1, 4095, 6282}, DType::u16, std::endian::big);
  const InputFile image(save(pixels + std::string(1536 * 1024 * 2 - 6, '\0'), "image.IML"));
  std::vector<std::uint16_t> first(3);
  image.read_range(0, first);
  EXPECT_EQ(image.layout().text(), "1024x1536 u16");
  EXPECT_EQ(values_of(first), (Values{1, 4095, 6282}));
  EXPECT_THAT(refusal(save(pixels, "short.iml")), HasSubstr("1536 by 1024"));
  expect_array(path("short.iml"), "1x3 u16", {1, 4095, 6282}, {.rows = 1});
}

TEST_F(Detection, TrustsContentOverTheExtension) {
  for (const char* const name : {"a", "a.csv", "a.PNG", "a.npy", "a.raw"}) {
    SCOPED_TRACE(name);
    expect_array(save(npy_with(npy_fields("|u1", "1,"), "\7"), name), "1 u8", {7});
    expect_array(save("P5 1 1 255 \7", name), "1x1 u8", {7});
    expect_array(save("P5,P6\n7,8\n", name), "1x2 i64", {7, 8});
  }
}

TEST_F(Detection, TellsRawDataFromWhatItResembles) {
  const ReadOptions bytes{.dtype = DType::u8};
  expect_array(save("1 2\n", "a.dat"), "1x2 u8", {1, 2}, bytes);
  expect_array(save("1 2\n", "a.RAW"), "4 u8", {49, 32, 50, 10}, bytes);
  expect_array(save("11", "a.dat"), "2 u8", {49, 49}, bytes);
  expect_array(save({"II*\0", 4}, "a.bin"), "4 u8", {73, 73, 42, 0}, bytes);
  expect_array(save("P5 1", "a.pgm"), "4 u8", {80, 53, 32, 49},
               {.format = parse_format("raw"), .dtype = DType::u8});
}

TEST_F(Detection, SaysWhatAnUnreadableFileIs) {
  EXPECT_THAT(refusal(save("PK\3\4....", "a.npy")), HasSubstr("ZIP archive"));
  EXPECT_THAT(refusal(save("\1\2\3\4", "a.NPY")), HasSubstr("magic string"));
  EXPECT_THAT(refusal(save("\1\2\3\4", "a.Tiff")), HasSubstr("damaged TIFF"));
  EXPECT_THAT(refusal(save("\1\2\3\4")), HasSubstr("format is unknown"));
  EXPECT_THAT(refusal(save("", "a.png")), HasSubstr("it is empty"));
  EXPECT_THAT(refusal(path("absent")), testing::StartsWith(path("absent") + ": cannot open"));
  EXPECT_THAT(refusal(path("")), HasSubstr("directory"));
  EXPECT_THAT(refusal("/dev/zero", {.dtype = DType::u8}), HasSubstr("device"));
  EXPECT_THROW(parse_format("jpeg"), InvalidArgument);
}

TEST_F(Input, RefusesOptionsThatWouldHaveNoEffect) {
  const std::string file = save("P5 1 1 255 \7");
  EXPECT_THAT(refusal(file, {.offset = 1}), HasSubstr("--offset is for raw files"));
  EXPECT_THAT(refusal(file, {.dtype = DType::f32}), HasSubstr("holds u8, but --dtype is f32"));
  EXPECT_THAT(refusal(file, {.page = 1}), HasSubstr("--page is for TIFF"));
  EXPECT_THAT(refusal(file, {.skip_rows = 1}), HasSubstr("--skip-rows is for text"));
}

TEST_F(Input, FillsOnlyTheStartOfTheCallersMemory) {
  const InputFile file(save("1,2\n3,4\n"), {.keep_bytes = 0});
  std::vector<std::int64_t> roomy(6, -1);
  file.read_into(roomy);
  EXPECT_EQ(values_of(roomy), (Values{1, 2, 3, 4, -1, -1}));

  std::vector<double> wrong_type(4);
  EXPECT_THROW(file.read_into(wrong_type), InvalidArgument);
  EXPECT_THROW(file.read_into(std::span(roomy).first(3)), InvalidArgument);
  EXPECT_THROW(file.read_range(0, std::span(roomy).first(1)), InvalidArgument);

  save("1\n2\n3\n");
  EXPECT_THROW(file.read_into(roomy), InvalidArgument);
}

TEST_F(Input, ReadsAPipe) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  std::thread writer([&] { save(encode(counting(50000), DType::u32), "pipe"); });
  expect_array(path("pipe"), "50000 u32", counting(50000), {.dtype = DType::u32});
  writer.join();
}

using MemoryLimit = FileTest;

TEST_F(MemoryLimit, IsTheTightestOfTheProcessesGroupAndItsParents) {
  const auto limit_among = [&](const std::string& root,
                               const std::vector<std::pair<std::string, std::string>>& files) {
    for (const auto& [name, text] : files) {
      const std::filesystem::path file = std::filesystem::path(root) / name;
      std::filesystem::create_directories(path(file.parent_path()));
      save(text + '\n', file);
    }
    return memory_limit(1000, 50, path(root));
  };
  EXPECT_EQ(limit_among("none", {}), 1050);
  EXPECT_EQ(limit_among("v2", {{"proc/self/cgroup", "0::/pod/job"},
                               {"sys/fs/cgroup/pod/job/memory.max", "max"},
                               {"sys/fs/cgroup/pod/job/memory.swap.max", "7"},
                               {"sys/fs/cgroup/pod/memory.max", "300"},
                               {"sys/fs/cgroup/other/memory.max", "1"}}),
            307);
  EXPECT_EQ(limit_among("v1", {{"proc/self/cgroup", "3:cpu:/other\n2:memory:/slurm/job"},
                               {"sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "200"},
                               {"sys/fs/cgroup/memory/slurm/memory.memsw.limit_in_bytes", "220"},
                               {"sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1"}}),
            220);
}

}  // namespace
}  // namespace yoke::io
