#include "files.hpp"
#include "yoke/buffer.hpp"
#include "yoke/histogram.hpp"
#include "yoke/io.hpp"

namespace yoke::io {
namespace {

using testing::ElementsAre;
using testing::ThrowsMessage;

class Datasets : public FileTest {
 protected:
  /// Rows 0 1 2 and 3 4 5, stored down the columns.
  std::string fortran() {
    const std::string header = "{'descr': '<i4', 'fortran_order': True, 'shape': (2, 3), }";
    return save(npy_with(header, encode({0, 3, 1, 4, 2, 5}, DType::i32)), "first.npy");
  }
  std::string text() { return save("6,7\n8,9\n", "second.csv"); }

  static std::vector<std::int32_t> read(const InputReader& reader, std::size_t first,
                                        std::size_t count) {
    std::vector<std::int32_t> values(count);
    reader(first * sizeof(std::int32_t), std::as_writable_bytes(std::span(values)));
    return values;
  }

  const ReadOptions as_i32{.dtype = DType::i32};
};

TEST_F(Datasets, AreLoadedInCOrderAndStreamedAsStored) {
  const Dataset both({fortran(), text()}, as_i32);
  EXPECT_EQ(both.layout().text(), "10 i32");
  EXPECT_EQ(both.files()[1].layout.text(), "2x2 i32");
  std::vector<std::int32_t> loaded(10);
  both.load(loaded);
  EXPECT_THAT(loaded, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
  EXPECT_THAT(read(both.reader(), 0, 10), ElementsAre(0, 3, 1, 4, 2, 5, 6, 7, 8, 9));
  EXPECT_THAT(read(both.reader({4, 9}), 1, 3), ElementsAre(5, 6, 7));
  EXPECT_EQ(Dataset({fortran()}).layout().text(), "2x3 i32");
}

TEST_F(Datasets, AReaderOutlivesItsDataset) {
  const InputReader reader = Dataset({text()}, as_i32).reader();
  EXPECT_THAT(read(reader, 1, 2), ElementsAre(7, 8));
}

TEST_F(Datasets, RefuseWhatTheyCannotJoinOrRead) {
  const auto refused = [](const std::string& cause) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(cause));
  };
  EXPECT_THAT([] { return Dataset(std::vector<std::string>{}); }, refused("at least one file"));
  EXPECT_THAT([&] { return Dataset({fortran(), save("0.5\n", "real.csv")}); },
              refused("mixed types"));
  const Dataset one({fortran()});
  std::vector<std::int32_t> small(5);
  std::vector<float> other(6);
  EXPECT_THAT([&] { one.load(small); }, refused("host memory for 6 i32"));
  EXPECT_THAT([&] { one.load(other); }, refused("host memory for 6 i32"));
  EXPECT_THAT([&] { return one.reader({2, 7}); }, refused("not among the 6"));
  EXPECT_THROW(read(one.reader(), 4, 3), Error);
}

TEST_F(Datasets, TheManualsExamples) {
  yoke::Runtime runtime({.devices = Devices::none()});
  const std::vector<std::string> paths{save("P2 2 2 4095 0 1 1 4095\n", "a.pgm"),
                                       save("P2 1 1 4095 1\n", "b.pgm")};

  const yoke::io::Dataset scans(paths);
  const yoke::HistogramRun counted =
      yoke::histogram(runtime, scans.view(), {.bins = 4096}, {.read_input = scans.reader()});
  EXPECT_EQ(counted.counts[1], 3U);

  const yoke::io::Dataset photo({paths.front()});
  yoke::Buffer<std::uint16_t> pixels(runtime, photo.layout().size());
  photo.load(pixels);
  EXPECT_EQ(pixels[3], 4095);
}

}  // namespace
}  // namespace yoke::io
