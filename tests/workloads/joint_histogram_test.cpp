// Histograms of several axes and several weights, and bincount.
#include <gmock/gmock.h>

#include <algorithm>
#include <list>

#include "scattered.hpp"
#include "yoke/histogram.hpp"
#include "yoke/partial.hpp"

namespace yoke::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

double value_at(const Values& values, std::uint64_t index) {
  const View view = values.view();
  return dispatch(view.dtype, [&]<class T>(T) { return static_cast<double>(view.as<T>()[index]); });
}

/// The number of edges is 1 more than any bin.
std::size_t bin_among(const std::vector<double>& edges, double value) {
  if (value < edges.front() || value > edges.back()) return edges.size();
  return std::min<std::size_t>(std::ranges::upper_bound(edges, value) - edges.begin(),
                               edges.size() - 1) -
         1;
}

/// On the edges of `got`.
JointHistogram counted_plainly(const JointHistogram& got, const std::list<Scattered>& columns,
                               const std::list<Scattered>& weights, const Scattered& mask,
                               const Selection& selection) {
  JointHistogram want{.edges = got.edges, .exact_edges = got.exact_edges};
  std::size_t cells = selection.groups.count;
  for (const std::vector<double>& edges : got.edges) cells *= edges.size() - 1;
  want.counts.resize(weights.empty() ? cells : 0);
  want.sums.resize(weights.size() * cells);
  for (std::uint64_t index = 0; index < mask.packed.view().size; ++index) {
    if (selection.mask && value_at(mask.packed, index) == 0) continue;
    std::size_t cell = index / selection.groups.run % selection.groups.count;
    bool inside = true;
    auto column = columns.begin();
    for (const std::vector<double>& edges : got.edges) {
      const std::size_t bin = bin_among(edges, value_at(column++->packed, index));
      inside &= bin < edges.size();
      cell = cell * (edges.size() - 1) + bin;
    }
    if (!inside || weights.empty()) ++(inside ? want.counts[cell] : want.outside);
    for (auto each = weights.begin(); inside && each != weights.end(); ++each, cell += cells) {
      want.sums[cell] += value_at(each->packed, index);
    }
  }
  return want;
}

class Joint : public EachSide {};

TEST_P(Joint, RandomPointsAreCountedAsByPlainLoops) {
  for (std::uint64_t seed = 0; seed < (quick() ? 10 : 100); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto [memory, how] = somewhere(random, GetParam());
    const std::vector<std::uint64_t> shape{random.between(1, 12),
                                           random.between(1, quick() ? 2000 : 9000)};
    std::list<Scattered> columns;
    std::list<Scattered> weights;
    std::vector<HistogramAxis> axes(random.between(1, 3));
    for (HistogramAxis& axis : axes) {
      axis = {columns.emplace_back(runtime, random, memory, shape).elements,
              {.bins = random.between(1, random.one_in(2) ? 5 : 40),
               .task_size = random.between(0, 1) * 700}};
      if (random.one_in(2)) axis.options.range = {-80, 95};
      if (random.one_in(4)) axis.options = {.edges = {-70, -1, 0, 0, 2.5, 64}};
    }
    Selection selection{
        .groups = random.pick(std::array{Groups{}, Groups{shape[0], shape[1]}, Groups{3}})};
    for (std::uint64_t count = random.between(0, 3); weights.size() < count;) {
      const DType dtype = random.pick(std::array{DType::u8, DType::i32, DType::i64});
      const Strided& elements =
          weights.emplace_back(runtime, random, memory, shape, dtype).elements;
      (weights.size() == 1 ? selection.weights.emplace() : selection.more_weights.emplace_back()) =
          elements;
    }
    const Scattered mask(runtime, random, memory, shape, DType::u8);
    if (random.one_in(3)) selection.mask = mask.elements;

    const JointHistogram got = histogramdd(runtime, axes, selection, how);
    ASSERT_TRUE(got == counted_plainly(got, columns, weights, mask, selection));
  }
}

TEST_P(Joint, PiecesAddUp) {
  const std::vector<float> x{0.5, 1.5, 1.5, 9};
  const std::vector<std::uint8_t> y{0, 0, 2, 2};
  yoke::JointHistogram joint = yoke::histogramdd(
      runtime, {{x, {.bins = 2, .range = {{0, 2}}}}, {y, {.edges = {0, 1, 2, 3}}}}, {}, run);
  joint.merge(deserialize<JointHistogram>(serialize(joint)));
  EXPECT_THAT(joint.counts, ElementsAre(2, 0, 0, 2, 0, 2));
  EXPECT_EQ(joint.outside, 2);
}

TEST_P(Joint, BincountCountsEachInteger) {
  Random random(1);
  for (const DType dtype : all_dtypes) {
    if (is_float(dtype)) continue;
    for (const std::uint64_t least_bins : {0, 70000}) {
      Values samples(dtype, quick() ? 9000 : 300000);
      std::vector<std::uint64_t> want(least_bins);
      dispatch(dtype, [&]<class T>(T) {
        const std::uint64_t most =
            sizeof(T) > 2 ? 100000 : (1U << std::numeric_limits<T>::digits % 32) - 1;
        for (T& sample : samples.view().as<T>()) {
          const std::uint64_t value = random.between(0, random.one_in(2) ? 9 : most);
          sample = static_cast<T>(value);
          want.resize(std::max(want.size(), value + 1));
          ++want[value];
        }
      });
      EXPECT_TRUE(bincount(runtime, samples.view(), least_bins, {}, run).counts == want)
          << name(dtype);
    }
  }
  const std::vector<std::int16_t> few{2, 0, 2};
  const std::vector<double> weights{0.5, 1, 2};
  EXPECT_THAT(bincount(runtime, few, 0, {.weights = weights, .more_weights = {few}}, run).sums,
              ElementsAre(1, 0, 2.5, 0, 0, 4));
}

YOKE_ON_EACH_SIDE(Joint);

TEST(JointHistogram, RefusesWhatItCannotCount) {
  Runtime runtime(options_for(Rig::none));
  const std::vector<std::int64_t> two{-1, 1};
  const std::vector<std::uint64_t> huge{~std::uint64_t{0}};
  const auto refusal = [&](const std::vector<HistogramAxis>& axes,
                           const Selection& selection = {}) {
    return thrown_by<InvalidArgument>([&] { histogramdd(runtime, axes, selection); });
  };
  EXPECT_THAT(refusal({}), HasSubstr("from 1 to 16 axes"));
  EXPECT_THAT(refusal({{two}, {huge}}), HasSubstr("same number"));
  EXPECT_THAT(refusal({{two}, {two}, {two}, {two}}), HasSubstr("4294967296 bins"));
  EXPECT_THAT(refusal({{two, {.selection = {.weights = two}}}}), HasSubstr("no selection"));
  EXPECT_THAT(refusal({{two}}, {.more_weights = {two}}), HasSubstr("beside weights"));
  EXPECT_THAT(thrown_by<InvalidArgument>([&] { bincount(runtime, two); }), HasSubstr("negative"));
  EXPECT_THAT(thrown_by<InvalidArgument>([&] { bincount(runtime, huge); }), HasSubstr("more than"));
}

}  // namespace
}  // namespace yoke::test
