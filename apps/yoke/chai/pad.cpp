// pad: padding in place, which is yoke's own pad.
#include <limits>
#include <optional>
#include <vector>

#include "chai/benchmark.hpp"
#include "chai/chai.hpp"
#include "io/base/array.hpp"
#include "sdk/data/seeded.hpp"

namespace yoke::chai {
namespace {

class Pad final : public plugin::Instance {
 public:
  explicit Pad(Setting& setting)
      : setting_(setting),
        matrix_{.rows = setting.flags.whole("-m"), .cols = setting.flags.whole("-n")} {
    matrix_.pad =
        setting.flags.whole("-e", {0, std::numeric_limits<std::uint64_t>::max() - matrix_.cols});
    padded_ = {DType::f64, {matrix_.rows, matrix_.cols + matrix_.pad}};
    io::require_memory(padded_.bytes(), "a matrix of " + padded_.text());
    buffer_ = setting.allocate<double>(padded_.size());
    fill(io::slice(buffer_, 0, matrix_.rows * matrix_.cols));
  }

  WorkloadRef fresh() override {
    // All of the buffer, so that what the last repetition left cannot pass for this one's result.
    if (workload_) fill(buffer_);
    return workload_.emplace(buffer_, matrix_);
  }

  plugin::Result result() override { return {.array = buffer_, .shape = padded_.shape}; }
  std::string mismatch() override { return cli::chai_pad_mismatch(buffer_, matrix_); }

 private:
  void fill(MutableView part) const { cli::Seeding{}.fill(setting_.runtime, part, setting_.stop); }

  const Setting& setting_;
  PadOptions matrix_;
  io::Layout padded_;
  MutableView buffer_;
  std::optional<Padding> workload_;
};

}  // namespace

Benchmark pad() {
  return {"pad",
          "Padding in place",
          {"256", "8", "4", "5", "50", "0.1"},
          Sharing::tasks,
          {{"-m", "Rows", "N", "1000"},
           {"-n", "Columns", "N", "999"},
           {"-e", "Extra columns", "N", "1"}},
          make<Pad>};
}

}  // namespace yoke::chai

namespace yoke::cli {

// It makes each row again from the seed, so that the largest matrix needs no second copy.
std::string chai_pad_mismatch(View padded, const PadOptions& matrix) {
  if (padded.size == 0) return {};
  std::vector<double> expected(matrix.cols + matrix.pad);
  for (std::uint64_t row = 0; row < matrix.rows; ++row) {
    Seeding{}.fill_stretch(io::slice(MutableView(expected), 0, matrix.cols), row * matrix.cols);
    const std::string found =
        plugin::difference(io::slice(padded, row * expected.size(), expected.size()), expected);
    if (!found.empty()) return "in row " + std::to_string(row) + ", " + found;
  }
  return {};
}

}  // namespace yoke::cli
