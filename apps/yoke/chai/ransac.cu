// rscd and rsct: RANSAC. rscd shares the trials; in rsct the CPU fits each and the GPU scores it.
#include <algorithm>
#include <cmath>

#include "chai/benchmark.hpp"
#include "chai/glibc_random.hpp"
#include "chai/number_file.hpp"
#include "yoke/algorithm.hpp"
#include "yoke/pipeline.hpp"

namespace yoke::chai {
namespace {

/// So that no product in a fit overflows.
constexpr std::int64_t farthest = 250'000;
/// The vectors of a trial are dealt out to so many cells of the loop.
constexpr std::uint64_t lanes = 128;

/// Its rows are the tails' x and y, and then the heads'.
using Vectors = Tile<const std::int32_t>;

struct Pair {
  std::uint32_t first, second;
};

struct Model {
  float xc = 0, yc = 0, scale = 0, turn = 0;
  bool fits = false;
};

struct Whole {
  std::int64_t re, im;

  YOKE_HD Whole operator-(Whole z) const { return {re - z.re, im - z.im}; }
  YOKE_HD Whole operator*(Whole z) const { return {re * z.re - im * z.im, re * z.im + im * z.re}; }
  [[nodiscard]] YOKE_HD Whole conj() const { return {re, -im}; }
  [[nodiscard]] YOKE_HD float norm() const { return static_cast<float>(re * re + im * im); }
};

template <class At>
YOKE_HD Model fit(Pair pair, At at) {
  const Whole p1{at(0, pair.first), at(1, pair.first)};
  const Whole p2{at(0, pair.second), at(1, pair.second)};
  const Whole w1 = Whole{at(2, pair.first), at(3, pair.first)} - p1;
  const Whole w2 = Whole{at(2, pair.second), at(3, pair.second)} - p2;
  const Whole dp = p1 - p2;
  const Whole dw = w1 - w2;
  if (dp.norm() == 0 || dw.norm() == 0) return {};
  const Whole centre = (w1 * p2 - w2 * p1) * dw.conj();
  const Whole motion = dw * dp.conj();
  return {static_cast<float>(centre.re) / dw.norm(), static_cast<float>(centre.im) / dw.norm(),
          static_cast<float>(motion.re) / dp.norm(), static_cast<float>(motion.im) / dp.norm(),
          true};
}

/// A loop's body for each way of getting a trial's model. A trial that is skipped ends below 0.
struct TrialBody {
  std::uint64_t vectors;
  std::int32_t tolerance;

  YOKE_HD void operator()(std::uint64_t trial, Tile<const Pair> pairs, Vectors all,
                          Tile<Model> models) const {
    models[trial] = fit(pairs[trial], all);
  }
  YOKE_HD void operator()(std::uint64_t trial, Range own, Tile<const Model> models, Vectors all,
                          Sum<std::int32_t> outliers) const {
    outliers.add(trial, score(models[trial], own, all));
  }
  YOKE_HD void operator()(std::uint64_t trial, Range own, Tile<const Pair> pairs, Vectors all,
                          Sum<std::int32_t> outliers) const {
    outliers.add(trial, score(fit(pairs[trial], all), own, all));
  }

  [[nodiscard]] YOKE_HD std::int32_t score(Model model, Range own, Vectors all) const {
    if (!model.fits) return -1;
    // A product past this makes an outlier, clamped or not.
    const auto cut = [](float value) {
      return static_cast<std::int32_t>(std::min(std::max(value, -0x1p29F), 0x1p29F));
    };
    std::int32_t count = 0;
    for (std::uint64_t base = 0; base < vectors; base += lanes) {
      const std::uint64_t end = std::min(base + own.end, vectors);
      for (std::uint64_t i = base + own.begin; i < end; ++i) {
        const float u = static_cast<float>(all(0, i)) - model.xc;
        const float v = static_cast<float>(all(1, i)) - model.yc;
        const int dx = all(0, i) + cut(u * model.scale) - cut(v * model.turn) - all(2, i);
        const int dy = all(1, i) + cut(v * model.scale) + cut(u * model.turn) - all(3, i);
        count += std::max(abs(dx), abs(dy)) >= tolerance ? 1 : 0;
      }
    }
    return count;
  }
};

class Ransac final : public plugin::Instance {
  static constexpr std::uint64_t batch_trials = 1024;

 public:
  Ransac(Setting& setting, bool pipelined)
      : setting_(setting),
        pipelined_(pipelined),
        body_{0, static_cast<std::int32_t>(setting.flags.whole("-e", {0, 1 << 24}))},
        share_(static_cast<float>(setting.flags.real("-c"))),
        pairs_(setting.allocate<Pair>(setting.flags.whole("-m", {1, 1 << 24}))),
        outliers_(pairs_.size()),
        models_(setting.runtime, batch_trials) {
    load_vectors(setting);
    GlibcRandom random(1);
    const auto n = static_cast<std::uint32_t>(body_.vectors);
    for (Pair& pair : pairs_) pair = {random() % n, random() % n};
  }

  WorkloadRef fresh() override {
    std::ranges::fill(outliers_, 0);
    const auto vectors = read_all(vectors_, {4, body_.vectors});
    if (!pipelined_) {
      return loop(Grid{{0, pairs_.size()}, {0, lanes}},
                  uses(read_all(pairs_), vectors, sum_into(outliers_)), body_,
                  {.task_size = 1, .name = "rscd"});
    }
    const auto fitting = [=, this](const Batch& batch) {
      const auto pairs = pairs_.subspan(batch.items().begin, batch.items().size());
      batch.run(loop(Grid(Range{0, pairs.size()}),
                     uses(read(pairs), vectors, overwrite(batch.output(models_))), body_));
    };
    const auto scoring = [=, this](const Batch& batch) {
      const auto counts = std::span(outliers_).subspan(batch.items().begin, batch.items().size());
      batch.run(loop(Grid{{0, counts.size()}, {0, lanes}},
                     uses(read_all(batch.input(models_)), vectors, sum_into(counts)), body_,
                     {.task_size = 1}));
    };
    return pipeline(
        pairs_.size(), batch_trials,
        {{fitting, setting_.as_in_chai(Side::cpu)}, {scoring, setting_.as_in_chai(Side::gpu)}},
        "rsct");
  }

  /// The count of candidates, the best trial or -1, and its outliers.
  plugin::Result result() override {
    best_ = {0, -1, static_cast<std::int64_t>(body_.vectors)};
    for (std::int64_t trial = 0; trial < std::ssize(outliers_); ++trial) {
      const std::int32_t count = outliers_[trial];
      if (count < 0 || !(static_cast<float>(count) < static_cast<float>(body_.vectors) * share_))
        continue;
      if (++best_[0] == 1 || count < best_[2]) best_ = {best_[0], trial, count};
    }
    return {.array = best_};
  }

  // Every trial's count, which is more than Chai compares.
  std::string mismatch() override {
    const auto at = [&](std::uint64_t row, std::uint64_t i) { return value(row, i); };
    for (std::uint64_t trial = 0; trial < pairs_.size(); ++trial) {
      setting_.check_interrupt();
      const Model model = fit(pairs_[trial], at);
      std::int32_t count = model.fits ? 0 : -1;
      for (std::uint64_t i = 0; model.fits && i < body_.vectors; ++i) {
        const float u = static_cast<float>(at(0, i)) - model.xc;
        const float v = static_cast<float>(at(1, i)) - model.yc;
        const auto cut = [](double product) { return std::trunc(product); };
        const double dx = at(0, i) + cut(u * model.scale) - cut(v * model.turn) - at(2, i);
        const double dy = at(1, i) + cut(v * model.scale) + cut(u * model.turn) - at(3, i);
        count += std::abs(dx) >= body_.tolerance || std::abs(dy) >= body_.tolerance ? 1 : 0;
      }
      if (count == std::max(outliers_[trial], -1)) continue;
      return "trial " + std::to_string(trial) + " has " + std::to_string(outliers_[trial]) +
             " outliers, and should have " + std::to_string(count);
    }
    return {};
  }

 private:
  [[nodiscard]] std::int32_t& value(std::uint64_t row, std::uint64_t i) const {
    return vectors_[row * body_.vectors + i];
  }

  void load_vectors(Setting& setting) {
    if (!setting.has_input()) return seed_vectors(setting);
    NumberFile file(setting.flags.text("-f"));
    file.begin_line(1, "the count of vectors");
    body_.vectors = file.whole("the count of vectors", 1, 1 << 24);
    vectors_ = setting.allocate<std::int32_t>({4, body_.vectors});
    for (std::uint64_t i = 0; i < body_.vectors; ++i) {
      file.begin_line(4, "a vector");
      for (unsigned row = 0; row < 4; ++row)
        value(row, i) = static_cast<std::int32_t>(file.whole("a coordinate", -farthest, farthest));
    }
    file.end("the " + std::to_string(body_.vectors) + " vectors");
  }

  // A zoom and a turn about the middle, with one vector in three astray.
  void seed_vectors(Setting& setting) {
    vectors_ = setting.allocate<std::int32_t>({4, body_.vectors = 5922});
    GlibcRandom random(2);
    const auto draw = [&](unsigned count) { return static_cast<std::int32_t>(random() % count); };
    for (std::uint64_t i = 0; i < body_.vectors; ++i) {
      const std::int32_t u = (value(0, i) = draw(736)) - 368;
      const std::int32_t v = (value(1, i) = draw(480)) - 240;
      value(2, i) = value(0, i) + (i % 3 == 0 ? draw(33) - 16 : u / 32 - v / 64);
      value(3, i) = value(1, i) + (i % 3 == 0 ? draw(33) - 16 : v / 32 + u / 64);
    }
  }

  const Setting& setting_;
  bool pipelined_;
  TrialBody body_;
  float share_;
  std::span<Pair> pairs_;
  std::span<std::int32_t> vectors_;
  std::vector<std::int32_t> outliers_;
  Pipe<Model> models_;
  std::array<std::int64_t, 3> best_{};
};

Benchmark ransac(const char* name, const char* summary, Defaults defaults, bool pipelined) {
  return {name,
          summary,
          std::move(defaults),
          pipelined ? Sharing::placed : Sharing::whole_tasks,
          {{"-f", "The vectors", "FILE", "input/vectors.csv"},
           {"-m", "Trials", "N", "2000"},
           {"-e", "The error that makes an outlier", "N", "3"},
           {"-c", "A candidate has a smaller share of outliers", "SHARE", "0.75"}},
          [=](Setting& setting) { return std::make_unique<Ransac>(setting, pipelined); }};
}

}  // namespace

Benchmark rscd() {
  return ransac("rscd", "RANSAC, with the trials shared", {"256", "8", "4", "5", "50", "0.2"},
                false);
}
Benchmark rsct() {
  return ransac("rsct", "RANSAC, as a pipeline", {"256", "64", "1", "5", "50"}, true);
}

}  // namespace yoke::chai
