#include <limits>
#include <optional>
#include <vector>

#include "chai/chai.hpp"
#include "framework/data/seeded.hpp"
#include "framework/data/storage.hpp"

namespace yoke::cli {
namespace {

class ChaiPad final : public ChaiBenchmark {
 public:
  explicit ChaiPad(const plugin::Arguments& flags)
      : matrix_{.rows = flags.whole("-m"), .cols = flags.whole("-n")} {
    matrix_.pad = flags.whole("-e", {0, std::numeric_limits<std::uint64_t>::max() - matrix_.cols});
    padded_ = {DType::f64, {matrix_.rows, matrix_.cols + matrix_.pad}};
    io::require_memory(padded_.bytes(), "a matrix of " + padded_.text());
  }

  void allocate(Runtime& runtime, Memory memory) override {
    buffer_ = storage_.emplace(runtime, memory, DType::f64, padded_.size()).view();
  }

  void initialize(Runtime& runtime, const std::stop_token& stop) override {
    Seeding{}.fill(runtime, io::slice(buffer_, 0, matrix_.rows * matrix_.cols), stop);
  }

  WorkloadRef fresh(Runtime& runtime, const std::stop_token& stop) override {
    // All of the buffer, so that what the last repetition left cannot pass for this one's result.
    if (workload_) Seeding{}.fill(runtime, buffer_, stop);
    return workload_.emplace(buffer_, matrix_);
  }

  std::string mismatch() override { return chai_pad_mismatch(buffer_, matrix_); }
  void write(io::ResultFile& file) override { file.write(padded_, buffer_); }

 private:
  PadOptions matrix_;
  io::Layout padded_;
  std::optional<Storage> storage_;
  MutableView buffer_;
  std::optional<Padding> workload_;
};

}  // namespace

std::unique_ptr<ChaiBenchmark> chai_pad(const plugin::Arguments& flags) {
  return std::make_unique<ChaiPad>(flags);
}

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
