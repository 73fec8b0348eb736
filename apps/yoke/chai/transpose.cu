// trns: a transposition in place, by following its cycles.
//
// Chai's workers claim each place with an atomic flag, which PCIe cannot share. Here the cycles are
// cut into stretches instead. One stage cuts them and saves the first piece of each, and the next
// moves them.
#include <algorithm>

#include "chai/benchmark.hpp"
#include "chai/glibc_random.hpp"
#include "yoke/algorithm.hpp"
#include "yoke/pipeline.hpp"

namespace yoke::chai {
namespace {

struct Stretch {
  std::uint32_t first, length;
  std::uint32_t next;  ///< The stretch whose first piece goes to this one's last place.
};

/// From [rows][cols][width] to [cols][rows][width]. The loops are over stretches and the width.
struct Transposition {
  std::uint32_t rows, cols;
  std::uint64_t width;
  double* data;

  [[nodiscard]] YOKE_HD std::uint32_t source_of(std::uint32_t place) const {
    return place % rows * cols + place / rows;
  }

  YOKE_HD void operator()(std::uint64_t i, Range xs, Tile<const Stretch> stretches,
                          Tile<double> saved) const {
    const double* const from = data + stretches[i].first * width;
    for (std::uint64_t x = xs.begin; x < xs.end; ++x) saved(i, x) = from[x];
  }

  YOKE_HD void operator()(std::uint64_t i, Range xs, Tile<const Stretch> stretches,
                          Tile<const double> saved) const {
    const Stretch stretch = stretches[i];
    std::uint32_t place = stretch.first;
    for (std::uint32_t left = stretch.length; left > 0; --left) {
      double* const to = data + place * width;
      place = source_of(place);
      const double* const from = left > 1 ? data + place * width : &saved(stretch.next, 0);
      for (std::uint64_t x = xs.begin; x < xs.end; ++x) to[x] = from[x];
    }
  }
};

std::vector<Stretch> cut_cycles(const Transposition& move) {
  // Longer stretches save fewer pieces, and shorter ones give the GPU more to do at once.
  constexpr std::uint32_t longest = 64;
  std::vector<Stretch> stretches;
  std::vector<bool> seen(std::uint64_t{move.rows} * move.cols);
  for (std::uint32_t start = 0; start < seen.size(); ++start) {
    if (seen[start] || move.source_of(start) == start) continue;
    const auto cycle = static_cast<std::uint32_t>(stretches.size());
    for (std::uint32_t place = start; !seen[place]; place = move.source_of(place)) {
      seen[place] = true;
      if (place == start || stretches.back().length == longest)
        stretches.push_back({place, 0, static_cast<std::uint32_t>(stretches.size() + 1)});
      ++stretches.back().length;
    }
    stretches.back().next = cycle;
  }
  return stretches;
}

Transposition shape_from(const plugin::Arguments& flags) {
  constexpr std::uint64_t most = std::numeric_limits<std::uint32_t>::max();
  const std::uint64_t rows = flags.whole("-m", {1, most});
  const std::uint64_t width = flags.whole("-s", {1, most});
  const std::uint64_t cols = task_count(flags.whole("-n", {1}), width);
  if (cols > most / rows) throw InvalidArgument("-m, -n and -s make 2^32 pieces or more");
  return {static_cast<std::uint32_t>(rows), static_cast<std::uint32_t>(cols), width, nullptr};
}

class Transpose final : public plugin::Instance {
 public:
  explicit Transpose(Setting& setting)
      : move_(shape_from(setting.flags)),
        data_(setting.allocate<double>({move_.rows, move_.cols, move_.width})),
        hundredths_(data_.size()),
        stretches_(setting.allocate<Stretch>(cut_cycles(move_).size())),
        saved_(setting.runtime, {stretches_.size(), move_.width}) {
    move_.data = data_.data();
    GlibcRandom random(5432);
    for (std::uint8_t& value : hundredths_) value = static_cast<std::uint8_t>(random() % 100);
  }

  WorkloadRef fresh() override {
    std::ranges::transform(hundredths_, data_.begin(), [](int value) { return value / 100.0; });
    const Grid grid{{0, stretches_.size()}, {0, move_.width}};
    const LoopOptions in_place{.shared = {bytes_of(data_)}, .task_size = 8};
    const auto save = [=, this](const Batch& batch) {
      // Chai finds its cycles in each timed run, so they are cut again in each.
      std::ranges::copy(cut_cycles(move_), stretches_.begin());
      batch.run(
          loop(grid, uses(read_all(stretches_), overwrite(batch.output(saved_))), move_, in_place));
    };
    const auto move = [=, this](const Batch& batch) {
      batch.run(
          loop(grid, uses(read_all(stretches_), read_all(batch.input(saved_))), move_, in_place));
    };
    return pipeline(1, 1, {{save}, {move}}, "trns");
  }

  plugin::Result result() override {
    return {.array = data_, .shape = plugin::Shape{move_.cols, move_.rows, move_.width}};
  }

  std::string mismatch() override {
    std::uint64_t i = 0;
    for (std::uint64_t col = 0; col < move_.cols; ++col) {
      for (std::uint64_t row = 0; row < move_.rows; ++row) {
        for (std::uint64_t x = 0; x < move_.width; ++x, ++i) {
          if (data_[i] != hundredths_[(row * move_.cols + col) * move_.width + x] / 100.0)
            return "value " + std::to_string(i) + " is not the one that should have moved there";
        }
      }
    }
    return {};
  }

 private:
  Transposition move_;
  std::span<double> data_;
  std::vector<std::uint8_t> hundredths_;
  std::span<Stretch> stretches_;
  Pipe<double> saved_;
};

}  // namespace

Benchmark trns() {
  return {"trns",
          "A transposition in place",
          {"64", "16", "4", "5", "50"},
          Sharing::tasks,
          {{"-m", "Rows", "N", "197"},
           {"-n", "Columns", "N", "35588"},
           {"-s", "Values in a piece", "N", "32"}},
          make<Transpose>};
}

}  // namespace yoke::chai
