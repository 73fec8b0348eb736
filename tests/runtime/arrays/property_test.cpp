// Seeded sequences of everything that can happen to Arrays, against plain vectors.
#include <numeric>

#include "runtime/arrays/fixture.hpp"
#include "runtime/arrays/sabotage.hpp"
#include "yoke/reduce.hpp"

namespace yoke::test {
namespace {

struct Canceller : Observer {
  void on_claim(Lane /*lane*/, Range /*tasks*/) override {
    if (claims.tick()) source.request_stop();
  }
  Countdown claims;
  std::stop_source source;
};

struct OutcomeCounts {
  int cancelled = 0;
  int failed = 0;
  int taken_over = 0;
  int moved_nothing = 0;
};

class ArrayModel {
 public:
  ArrayModel(Rig rig, std::uint64_t seed, OutcomeCounts& seen)
      : random_(seed),
        shape_{random_.between(3, 60), random_.pick(std::array{1, 7, 90, 300})},
        runtime_(options(rig)),
        seen_(seen) {
    for (std::size_t which = 0; which < count; ++which)
      plain_.at(which) = random_cells(shape_.size(), random_.next());
    lent_ = plain_[0];
    arrays_[0] = Array<Cell>::borrow(runtime_, lent_, shape_);
    for (std::size_t which = 1; which < count; ++which)
      arrays_.at(which) = array_of(runtime_, plain_.at(which), shape_);
  }

  void act() {
    const std::size_t which = random_.between(0, count - 1);
    const std::uint64_t choice = random_.between(0, 9);
    if (choice == 0) {
      const Range rows = part_of(shape_[0]);
      const std::span<Cell> cells = arrays_.at(which).edit(rows);
      const std::uint64_t at = random_.between(0, cells.size() - 1);
      cells[at] = plain_.at(which)[rows.begin * shape_[1] + at] = static_cast<Cell>(random_.next());
    } else if (choice == 1) {
      const Range rows = part_of(shape_[0]);
      const std::span<const Cell> cells = arrays_.at(which).host(rows);
      ASSERT_TRUE(
          std::equal(cells.begin(), cells.end(), &plain_.at(which)[rows.begin * shape_[1]]));
    } else if (choice == 3) {
      ASSERT_EQ(reduce(runtime_, lent_, {}, sharing()).value.text(),
                reference::reduce(plain_[0]).text());
    } else if (choice == 2) {
      ASSERT_EQ(reduce(runtime_, arrays_.at(which), {.task_size = 1}, sharing()).value.text(),
                reference::reduce(plain_.at(which)).text());
    } else {
      loop((which + random_.between(1, count - 1)) % count, which);
    }
  }

  void end() {
    arrays_[0] = {};
    EXPECT_TRUE(lent_ == plain_[0]);
    for (std::size_t which = 1; which < count; ++which)
      EXPECT_TRUE(contents(arrays_.at(which)) == plain_.at(which));
  }

 private:
  static constexpr std::size_t count = 4;

  RuntimeOptions options(Rig rig) {
    const std::uint64_t bytes = shape_.size() * sizeof(Cell);
    const std::size_t gpus = random_.between(1, 2);
    const std::uint64_t memory = random_.one_in(4) ? random_.between(1, 4 * bytes) : 0;
    RuntimeOptions made = sabotaged(rig, gpus, memory, steps_);
    if (!random_.one_in(4)) made.gpu_memory = random_.between(0, 4 * bytes);
    return made;
  }

  RunOptions sharing() {
    RunOptions run = random_.one_in(3) ? on_gpu : random_.pick(every_way_to_share());
    if (run.alpha) run.alpha = random_.real();
    return run;
  }

  Range part_of(std::uint64_t length) {
    if (random_.one_in(2)) return {0, length};
    const std::uint64_t begin = random_.between(0, length / 3);
    return {begin, random_.between(std::max(begin, length * 2 / 3), length)};
  }

  Use<Cell> target(std::size_t which, bool updates) {
    Array<Cell>& array = arrays_.at(which);
    if (updates) return update(array);
    if (which == 0 && random_.one_in(3)) return write(lent_, shape_);
    return random_.one_in(2) ? write(array) : overwrite(array);
  }

  void loop(std::size_t from, std::size_t to) {
    const bool gathers = random_.one_in(4);
    Mix mix{.rows = shape_[0],
            .cols = shape_[1],
            .salt = static_cast<Cell>(random_.next()),
            .reach = gathers ? shape_[0] / 2 : random_.between(0, 2),
            .updates = random_.one_in(3)};
    const Grid grid{part_of(mix.rows), part_of(mix.cols)};
    const Cells old = plain_.at(to);
    mix.plainly(grid, plain_.at(from), plain_.at(to));

    RunOptions run = sharing();
    Canceller canceller;
    run.observers = {&canceller};
    run.stop = canceller.source.get_token();
    const std::uint64_t trouble = random_.between(0, 5);
    if (trouble == 0) canceller.claims.set(random_.between(1, 4));
    if (trouble == 1) {
      steps_.set(random_.between(1, random_.one_in(2) ? 12 : 4 * mix.rows));
      mix.fail_lease = static_cast<unsigned>(random_.between(1, 2));
    }
    try {
      const Report report = mix.run(runtime_, grid,
                                    gathers ? Use<const Cell>(read_all(arrays_.at(from)))
                                            : read(arrays_.at(from)).halo(mix.reach),
                                    target(to, mix.updates), run);
      steps_.set(0);
      seen_.taken_over += std::ranges::any_of(
          report.gpus, [](const GpuReport& gpu) { return !gpu.failure.empty(); });
      seen_.moved_nothing += report.tasks.gpu != 0 && moved(report) == 0;
    } catch (const Error& error) {
      steps_.set(0);
      ASSERT_THAT(error.what(), testing::HasSubstr(trouble == 0 ? "cancelled" : "sabotage"));
      ++(trouble == 0 ? seen_.cancelled : seen_.failed);
      adopt_old_or_new(to, old);
    }
  }

  /// All that a run that throws promises.
  void adopt_old_or_new(std::size_t which, const Cells& old) {
    const Cells found = contents(arrays_.at(which));
    for (std::size_t at = 0; at < found.size(); ++at) {
      ASSERT_TRUE(found[at] == old[at] || found[at] == plain_.at(which)[at]) << "cell " << at;
    }
    plain_.at(which) = found;
  }

  Random random_;
  Extents shape_;
  Countdown steps_;
  Runtime runtime_;
  OutcomeCounts& seen_;
  Cells lent_;
  std::array<Cells, count> plain_;
  std::array<Array<Cell>, count> arrays_;
};

using ArrayProperties = OnDevice;

TEST_P(ArrayProperties, AnySequenceOfUsesAgreesWithPlainVectors) {
  OutcomeCounts seen;
  const std::uint64_t first = setting("YOKE_TEST_SEED", 1) * 1000;
  for (std::uint64_t seed = first; seed < first + (quick() ? 10 : 100); ++seed) {
    ArrayModel model(GetParam(), seed, seen);
    for (int action = 0; action < 80; ++action) {
      model.act();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", action " << action;
    }
    model.end();
    ASSERT_FALSE(HasFailure()) << "seed " << seed;
  }
  EXPECT_GT(std::min({seen.cancelled, seen.failed, seen.taken_over, seen.moved_nothing}), 0);
}

YOKE_ON_EACH_DEVICE(ArrayProperties);

}  // namespace
}  // namespace yoke::test
