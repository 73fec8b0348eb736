#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <csignal>

#include "files.hpp"
#include "io/write/result_file.hpp"

namespace yoke::io {
namespace {

namespace fs = std::filesystem;

using Result = FileTest;

class Output : public FileTest {
 protected:
  [[nodiscard]] std::ptrdiff_t files() const {
    return std::distance(fs::directory_iterator(path("")), {});
  }
};

/// Makes writes fail past a size, as a full disk does.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit limit{bytes, old_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &old_);
    (void)std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit old_{};
};

TEST_F(Output, ReplacesTheFileOnlyOnCommit) {
  const std::string target = save("old");
  const std::string large(100000, 'x');
  OutputFile(target).write(large);
  EXPECT_EQ(files(), 1);

  OutputFile file(target);
  for (const std::string& part : {std::string("a"), large, std::string("b")}) file.write(part);
  EXPECT_EQ(contents(target), "old");
  file.commit();
  EXPECT_EQ(contents(target), "a" + large + "b");
  EXPECT_EQ(files(), 1);
}

TEST_F(Output, KeepsTheOldFileWhenTheDiskFills) {
  const std::string target = save("old");
  OutputFile file(target);
  {
    const FileSizeLimit limit(1000);
    EXPECT_THROW(file.write(std::string(100000, 'x')), Error);
    EXPECT_THROW(write_file(target, std::string(2000, 'x')), Error);
  }
  EXPECT_THROW(file.commit(), Error);
  EXPECT_EQ(contents(target), "old");
  EXPECT_EQ(files(), 1);
}

TEST_F(Output, FollowsLinksAndKeepsPermissions) {
  fs::create_symlink("target", path("link"));
  write_file(path("link"), "first");
  EXPECT_EQ(fs::status(path("target")).permissions(), fs::status(save("")).permissions());
  fs::permissions(path("target"), fs::perms{0662});
  write_file(path("link"), "second");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(contents(path("target")), "second");
  EXPECT_EQ(fs::status(path("target")).permissions(), fs::perms{0662});
}

TEST_F(Output, WritesStraightToAPipeOrADescriptor) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  const int pipe = open(path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  write_file(path("pipe"), "!");
  char got = 0;
  EXPECT_EQ(::read(pipe, &got, 1), 1);
  EXPECT_EQ(got, '!');
  close(pipe);

  // As /dev/stdout is, after a shell's >>.
  const int log = open(save("before ").c_str(), O_WRONLY | O_APPEND);
  fs::create_symlink("/proc/self/fd/" + std::to_string(log), path("stdout"));
  write_file(path("stdout"), "after");
  close(log);
  EXPECT_EQ(contents(path("file")), "before after");
}

TEST_F(Output, RefusesABadPathAtOnce) {
  fs::create_symlink("loop", path("loop"));
  for (const std::string& bad :
       {path("absent/file"), path(""), path("loop"), save("") + "/file", std::string()}) {
    EXPECT_THROW(OutputFile{bad}, InvalidArgument) << bad;
  }
  EXPECT_THROW(ResultFile(path("result.jpg")), InvalidArgument);
}

TEST_F(Result, WritesNpyAsNumpyDoes) {
  const std::vector<std::int16_t> data{1, -2, 3, 99};
  ResultFile(path("a.npy")).write({DType::i16, {3}}, data);
  std::string fields = "{'descr': '<i2', 'fortran_order': False, 'shape': (3,), }";
  fields.resize(117, ' ');
  EXPECT_EQ(contents(path("a.npy")), npy_with(fields + "\n", encode({1, -2, 3}, DType::i16)));
  EXPECT_THROW(ResultFile(path("a.npy")).write({DType::i16, {5}}, data), InvalidArgument);
}

TEST_F(Result, WritesARowOfTheArrayOnEachCsvLine) {
  const auto csv = [&](const Layout& layout, View data) {
    ResultFile(path("a.CSV")).write(layout, data);
    return contents(path("a.CSV"));
  };
  const std::vector<std::int8_t> bytes{1, -2, 3, 4};
  EXPECT_EQ(csv({DType::i8, {2}}, bytes), "1\n-2\n");
  EXPECT_EQ(csv({DType::i8, {2, 1, 2}}, bytes), "1,-2\n3,4\n");
  EXPECT_EQ(csv({DType::i8, {1, 2, 2}, true}, bytes), "1,-2,3,4\n");
  EXPECT_EQ(csv({DType::i8, {2, 0}}, bytes), "");
  const std::vector<float> floats{0.1F, 2, -0.0F, 1e30F, -NAN, -INFINITY};
  EXPECT_EQ(csv({DType::f32, {1, 6}}, floats), "0.1,2.0,-0.0,1e+30,nan,-inf\n");
}

TEST_F(Result, WritesAHistogram) {
  const std::vector<std::uint64_t> counts{3, 5000000000};
  const Values edges{0, 0.5, 1};
  ResultFile(path("h.csv")).write_histogram({DType::u64, {counts.size()}}, counts, edges);
  EXPECT_EQ(contents(path("h.csv")), "lo,hi,count\n0.0,0.5,3\n0.5,1.0,5000000000\n");
  ResultFile(path("h")).write_histogram({DType::u64, {counts.size()}}, counts, edges);
  expect_array(path("h"), "2 u64", {3, 5e9});
}

}  // namespace
}  // namespace yoke::io
