// Seeded chains of random loops, against the same loops one by one on plain vectors.
#include <set>

#include "runtime/arrays/fixture.hpp"
#include "runtime/arrays/sabotage.hpp"
#include "runtime/chains/programs.hpp"

namespace yoke::test {
namespace {

struct ChainOutcomes {
  int tiled = 0;
  int failed = 0;
};

class RandomChain {
 public:
  RandomChain(Rig rig, std::uint64_t seed, ChainOutcomes& seen)
      : random_(seed), shape_(any_shape()), runtime_(options(rig)), seen_(seen) {
    for (std::uint64_t count = random_.pick(std::array{3, 4, 6, 24}); plain_.size() < count;) {
      plain_.push_back(random_cells(shape_.size(), random_.next()));
      arrays_.push_back(array_of(runtime_, plain_.back(), shape_));
      witnessed_.push_back({plain_.back().back()});
    }
  }

  void run() try {
    RunOptions options = random_.one_in(3) ? on_gpu : random_.pick(every_way_to_share());
    if (options.alpha) options.alpha = random_.real();
    // No periodic loop runs in a persistent kernel.
    periodic_ = options.launch != Launch::resident && random_.one_in(2);
    Chain chain(runtime_, options);
    if (random_.one_in(5)) steps_.set(random_.between(1, 100));
    const std::uint64_t loops = random_.between(1, 60);
    const std::uint64_t rarity = random_.pick(std::array{5, 40, 1000});
    for (std::uint64_t loop = 0; loop < loops; ++loop) {
      queue(chain, rarity);
      if (random_.one_in(rarity)) use_on_host();
    }
    seen_.tiled += chain.finish().parts < loops / 2 ? 1 : 0;
    steps_.set(0);
    for (const auto& [pending, sum] : std::exchange(sums_, {})) EXPECT_EQ(pending.get(), sum);
    for (std::size_t which = 0; which < plain_.size(); ++which) {
      EXPECT_TRUE(random_.one_in(2) || contents(arrays_[which]) == plain_[which])
          << "array " << which;
    }
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), testing::HasSubstr("sabotage"));
    ++seen_.failed;
    start_again();
  }

 private:
  Extents any_shape() {
    // Tasks divide such rows, and a core sweeps them in bands.
    if (!quick() && random_.one_in(25)) return {random_.between(1, 20), 33'000};
    return {random_.between(1, random_.one_in(3) ? 12 : 300), random_.pick(std::array{1, 40, 300})};
  }

  RuntimeOptions options(Rig rig) {
    const std::uint64_t bytes = shape_.size() * sizeof(Cell);
    const std::size_t gpus = random_.between(1, 2);
    const std::uint64_t memory = random_.one_in(3) ? random_.between(1, 5 * bytes) : 0;
    RuntimeOptions made = sabotaged(rig, gpus, memory, steps_);
    if (random_.one_in(2)) made.gpu_memory = random_.between(0, 4 * bytes);
    return made;
  }

  Range part_of(std::uint64_t length) {
    if (!random_.one_in(3)) return {0, length};
    if (random_.one_in(3)) return random_.one_in(2) ? Range{0, 1} : Range{length - 1, length};
    const std::uint64_t begin = random_.between(0, length);
    return {begin, random_.between(begin, length)};
  }

  std::size_t any_array() { return random_.between(0, plain_.size() - 1); }

  void queue(Chain& chain, std::uint64_t rarity) {
    const std::size_t to = any_array();
    const auto other = [&] { return (to + random_.between(1, plain_.size() - 1)) % plain_.size(); };
    // Rows cross whole, so a race detector would see the cells that such a loop does not read.
    const bool in_place = !quick() && shape_[1] % 2 == 0 && random_.one_in(6);
    const std::size_t first = in_place ? to : other(), second = other();
    const bool gathers = random_.one_in(rarity);
    const Blend blend{.rows = shape_[0],
                      .cols = shape_[1],
                      .salt = static_cast<Cell>(random_.next()),
                      .reach = {random_.between(0, std::min<std::uint64_t>(2, shape_[0])),
                                gathers ? shape_[0] / 2 : random_.between(0, 1)},
                      .updates = random_.one_in(2),
                      .periodic = periodic_ && random_.one_in(2),
                      .is_local = !random_.one_in(rarity),
                      .colour = in_place ? random_.between(0, 1) : Blend::both_colours};
    const Grid grid{part_of(blend.rows), part_of(blend.cols)};
    const std::uint64_t sum = blend.plainly(grid, plain_[first], plain_[second], plain_[to]);
    witnessed_[to].insert(plain_[to].back());

    const auto near = blend.declared(read(arrays_[first]));
    const auto far = gathers ? Use<const Cell>(read_all(arrays_[second]))
                             : read(arrays_[second]).halo(blend.reach[1]);
    const auto out = blend.updates                   ? update(arrays_[to])
                     : in_place || random_.one_in(2) ? write(arrays_[to])
                                                     : overwrite(arrays_[to]);
    if (random_.one_in(4)) {
      sums_.emplace_back(blend.queue_and_sum(chain, grid, near, far, out), 100 + sum);
    } else {
      blend.queue(chain, grid, near, far, out);
    }
    const std::size_t swapped = any_array();
    std::swap(arrays_[to], arrays_[swapped]);
    std::swap(plain_[to], plain_[swapped]);
    std::swap(witnessed_[to], witnessed_[swapped]);
  }

  void use_on_host() {
    const std::size_t which = any_array();
    const std::uint64_t row = random_.between(0, shape_[0] - 1);
    Cell& plain = plain_[which][row * shape_[1]];
    if (random_.one_in(2)) {
      const std::span<Cell> cells = arrays_[which].edit({row, row + 1});
      cells[0] = plain = static_cast<Cell>(random_.next());
      witnessed_[which].insert(plain_[which].back());
    } else if (random_.one_in(2) && !sums_.empty()) {
      EXPECT_EQ(sums_.back().first.get(), sums_.back().second);
    } else {
      EXPECT_EQ(arrays_[which].host({row, row + 1})[0], plain);
    }
  }

  /// After a failure a cell has some value that the loops gave it, or that it had before them.
  void start_again() {
    steps_.set(0);
    sums_.clear();
    for (std::size_t which = 0; which < plain_.size(); ++which) {
      plain_[which] = contents(arrays_[which]);
      EXPECT_TRUE(witnessed_[which].contains(plain_[which].back())) << "array " << which;
    }
  }

  Random random_;
  Extents shape_;
  bool periodic_ = false;
  Countdown steps_;
  Runtime runtime_;
  ChainOutcomes& seen_;
  std::vector<Cells> plain_;
  std::vector<Array<Cell>> arrays_;
  std::vector<std::set<Cell>> witnessed_;  ///< Every value of each array's last cell.
  std::vector<std::pair<Pending<std::uint64_t>, std::uint64_t>> sums_;
};

using ChainProperties = OnDevice;

TEST_P(ChainProperties, AnyChainAgreesWithItsLoopsOneByOne) {
  ChainOutcomes seen;
  const std::uint64_t first = setting("YOKE_TEST_SEED", 1) * 1000;
  for (std::uint64_t seed = first; seed < first + (quick() ? 12 : 100); ++seed) {
    RandomChain chains(GetParam(), seed, seen);
    for (int chain = 0; chain < 4; ++chain) {
      chains.run();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", chain " << chain;
    }
  }
  EXPECT_GT(seen.tiled, 0);
  EXPECT_EQ(seen.failed != 0, GetParam() == Rig::emulated);
}

YOKE_ON_EACH_DEVICE(ChainProperties);

}  // namespace
}  // namespace yoke::test
