// The docs quote this file, so a change here needs the same change there.
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "support/rig.hpp"
#include "yoke/pipeline.hpp"
#include "yoke/reduce.hpp"
#include "yoke/rounds.hpp"
#include "yoke/stats.hpp"

namespace {

using testing::ContainsRegex;

/// Moves each element `tile` places towards the front, and so drops the first tile.
struct DropFirstTile {
  static constexpr std::uint64_t tile = 1024;
  std::span<int> values;

  [[nodiscard]] yoke::Plan plan() const {
    return {.tasks = yoke::task_count(values.size(), tile),
            .task_bytes = tile * sizeof(int),
            .shared = {yoke::bytes_of(values)},
            .in_place = true};
  }

  void cpu(const yoke::Claim& claim) const {
    const yoke::Range own = yoke::items_of(claim.tasks(), tile, values.size());
    const std::uint64_t first = std::max(own.begin, tile);
    if (first >= own.end) return claim.publish();
    const std::vector<int> saved(values.data() + first, values.data() + own.end);
    claim.publish();
    const std::uint64_t task = claim.tasks().begin;
    if (task != 0 && !claim.wait({task - 1, task})) return;
    std::ranges::copy(saved, values.data() + first - tile);
  }
};

std::vector<int> counting_from(int first, std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

class DocsSnippet : public testing::Test {
 protected:
  yoke::Runtime runtime{yoke::test::options_for(yoke::test::Rig::emulated)};
  std::vector<int> values = counting_from(1, 1'000'000);
  std::ostringstream file;
};

TEST_F(DocsSnippet, WorkloadInPlace) {
  const DropFirstTile drop{values};
  runtime.run(drop, {.policy = yoke::Policy::cpu});
  values.resize(values.size() - DropFirstTile::tile);
  EXPECT_EQ(values, counting_from(1025, values.size()));
}

TEST_F(DocsSnippet, Reduce) {
  const yoke::ReduceRun run = yoke::reduce(runtime, values, {.op = yoke::ReduceOp::max});
  const std::string largest = run.value.text();
  EXPECT_EQ(largest, "1000000");
}

TEST_F(DocsSnippet, ReduceInPieces) {
  const std::vector<yoke::View> pieces{std::span(values).first(10), std::span(values).subspan(10)};
  std::vector<yoke::ReducePartial> partials;
  for (const yoke::View piece : pieces) {
    yoke::Reduction reduction(piece);
    runtime.run(reduction);
    partials.push_back(reduction.partial());
  }
  const yoke::Scalar sum = yoke::combine(partials).value();
  EXPECT_EQ(sum.text(), "500000500000");
}

TEST_F(DocsSnippet, ReadInput) {
  const std::vector<float> stored(1'000'000, 0.5F);
  const std::uint64_t count = stored.size();
  const auto read_exactly = [&](std::uint64_t offset, std::span<std::byte> to) {
    std::ranges::copy(std::as_bytes(std::span(stored)).subspan(offset, to.size()), to.begin());
  };
  const yoke::RunOptions run{.read_input = [&](std::uint64_t offset, std::span<std::byte> to) {
    read_exactly(offset, to);  // Called from many threads at once.
  }};
  const yoke::ReduceRun sum = yoke::reduce(runtime, {nullptr, count, yoke::DType::f32}, {}, run);
  EXPECT_EQ(sum.value.to<double>(), 500'000);
}

TEST_F(DocsSnippet, Decision) {
  values.resize(10);
  yoke::Reduction workload(values);
  std::ostringstream out;
  const yoke::Decision decision = runtime.run(workload).decision;
  out << name(decision.choice) << ": " << decision.reason;
  const double cpu_alone = decision.forecast(yoke::Choice::cpu).seconds;
  EXPECT_THAT(out.str(), ContainsRegex("^cpu: ."));
  EXPECT_GT(cpu_alone, 0);
  EXPECT_LT(cpu_alone, decision.forecast(yoke::Choice::gpu).seconds);
}

TEST_F(DocsSnippet, StatsOfOneRun) {
  yoke::Reduction workload(values);
  yoke::Stats stats({.sinks = {yoke::text_sink(file)}});
  runtime.run(workload, {.observers = {&stats}});
  EXPECT_THAT(file.str(), ContainsRegex("yoke.bytes::total +4000000 "));
}

TEST_F(DocsSnippet, StatsOfSeveralRuns) {
  yoke::Reduction first(values);
  yoke::Reduction second(values);
  yoke::Stats stats(
      {.sinks = {yoke::text_sink(file)}, .points = {.reset_at_begin = false, .dump_at = {}}});
  stats.reset();
  runtime.run(first, {.observers = {&stats}});
  runtime.run(second, {.observers = {&stats}});
  stats.dump();
  EXPECT_THAT(file.str(), ContainsRegex("yoke.bytes::total +8000000 "));
}

TEST_F(DocsSnippet, OwnStats) {
  yoke::StatsDump seen;
  yoke::Stats stats({.sinks = {[&](const yoke::StatsDump& dump) { seen = dump; }}});
  auto& energy = stats.scalar({"app.energy", "Energy used", "Joule"});
  auto& cache = stats.vector({"app.cache", "Lookups"}, {"hit", "miss"});
  auto& sizes = stats.distribution({"app.size", "Row lengths"}, {.width = 10, .count = 8});
  stats.formula({"app.hit_rate", "Hits for each lookup", "Ratio"}, [](const yoke::StatsDump& dump) {
    return dump.at("app.cache::hit") / dump.at("app.cache::total");
  });

  energy.add(0.25);  // From any thread, with no lock.
  cache.add(0, 1);
  sizes.sample(17);

  stats.dump();
  EXPECT_EQ(seen.at("app.energy"), 0.25);
  EXPECT_EQ(seen.at("app.hit_rate"), 1);
  EXPECT_EQ(seen.at("app.size::10-19"), 1);
}

TEST_F(DocsSnippet, EarlyDump) {
  yoke::Reduction workload(values);
  std::vector<double> synced;
  yoke::Stats stats({.sinks = {[&](const yoke::StatsDump& dump) {
                       synced.push_back(dump.at("yoke.roi.synced"));
                     }},
                     .logger = runtime.logger()});
  yoke::Run run = runtime.launch(workload, {.observers = {&stats}});
  run.wait_cpu();
  stats.dump();  // Too early.
  run.finish();  // Waits for the GPU, merges, and dumps at the true end.
  EXPECT_THAT(synced, testing::ElementsAre(0, 1));
}

struct PairSums {
  std::span<const int> pairs;
  std::span<int> sums;

  [[nodiscard]] yoke::Plan plan() const {
    return {.tasks = yoke::task_count(sums.size(), 4),
            .uses = {yoke::read(pairs).per_task(8), yoke::overwrite(sums).per_task(4)}};
  }

  void cpu(const yoke::Claim& claim) const {
    const yoke::Range own = yoke::items_of(claim.tasks(), 4, sums.size());
    const int* const in = claim.data<const int>(0);
    int* const out = claim.data<int>(1);
    for (std::uint64_t i = own.begin; i < own.end; ++i) out[i] = in[2 * i] + in[2 * i + 1];
  }

  static yoke::Kernel gpu(yoke::GpuContext& /*gpu*/) {
    throw yoke::Unsupported("it has no kernel");
  }
};

TEST(WorkloadsPage, DeclaredArraysReachBothSides) {
  yoke::Runtime runtime(yoke::test::options_for(yoke::test::Rig::emulated));
  const std::vector pairs{1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  std::vector<int> sums(5);
  PairSums job{pairs, sums};
  EXPECT_EQ(runtime.run(job, {.policy = yoke::Policy::dynamic}).tasks.gpu, 1);
  EXPECT_EQ(sums, (std::vector{3, 7, 11, 15, 19}));
}

TEST(RoundsPage, TheSearchFindsTheFewestSteps) {
  yoke::Runtime runtime(yoke::test::options_for(yoke::test::Rig::none));
  // The fewest steps from 1 to each number below 1000, where a step adds 1 or doubles.
  std::vector<unsigned> steps(1000, ~0U);
  const std::vector<unsigned> first{1};
  steps[1] = 0;
  const auto visit = [] YOKE_HD(unsigned n, yoke::Queue<unsigned> next,
                                yoke::Combined<unsigned> fewest) {
    for (const unsigned to : {n + 1, 2 * n}) {
      if (to < 1000 && fewest.offer(to, fewest[n] + 1)) next.push(to);
    }
  };
  runtime.run(
      yoke::rounds(first, yoke::uses(yoke::combine_into(steps, yoke::CombineRule::min)), visit));
  for (unsigned n = 1; n < 1000; ++n) EXPECT_EQ(steps[n], std::bit_width(n) + std::popcount(n) - 2);
}

TEST(PipelinesPage, TheSquaresAreSummed) {
  yoke::Runtime runtime(yoke::test::options_for(yoke::test::Rig::none));
  constexpr std::uint64_t items = 100'000, batch_size = 4096;
  yoke::Pipe<double> squares(runtime, batch_size);
  double total = 0;
  const auto produce = [&](const yoke::Batch& batch) {
    const std::uint64_t first = batch.items().begin;
    batch.run(yoke::loop(yoke::Grid(yoke::Range{0, batch.items().size()}),
                         yoke::uses(yoke::overwrite(batch.output(squares))),
                         [=] YOKE_HD(std::uint64_t i, yoke::Tile<double> out) {
                           out[i] = double((first + i) * (first + i));
                         }));
  };
  const auto consume = [&](const yoke::Batch& batch) {
    for (const double square : batch.input(squares).host()) total += square;
  };
  runtime.run(
      yoke::pipeline(items, batch_size, {{produce, yoke::Side::gpu}, {consume, yoke::Side::cpu}}));
  EXPECT_EQ(total, 333'328'333'350'000);
}

}  // namespace
