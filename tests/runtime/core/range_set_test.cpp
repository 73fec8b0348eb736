#include "base/range_set.hpp"

#include <gtest/gtest.h>

#include "support/random.hpp"

namespace yoke::detail {
namespace {

TEST(RangeSet, AgreesWithAFlagForEachIndex) {
  test::Random random(2);
  const auto any_range = [&] {
    const std::uint64_t begin = random.between(0, 40);
    return Range{begin, random.between(begin, std::min<std::uint64_t>(begin + 12, 40))};
  };
  RangeSet set;
  std::array<bool, 40> flags{};
  for (int change = 0; change < 3000; ++change) {
    const Range changed = any_range();
    const bool adds = random.one_in(2);
    adds ? set.add(changed) : set.remove(changed);
    std::fill(flags.begin() + changed.begin, flags.begin() + changed.end, adds);

    const Range asked = any_range();
    std::array<std::vector<Range>, 2> runs;
    for (std::uint64_t at = asked.begin; at < asked.end; ++at) {
      std::vector<Range>& same = runs.at(flags.at(at) ? 1 : 0);
      if (same.empty() || same.back().end != at) same.push_back({at, at});
      ++same.back().end;
    }
    ASSERT_EQ(set.absent(asked), runs[0]);
    ASSERT_EQ(set.present(asked), runs[1]);
  }
}

}  // namespace
}  // namespace yoke::detail
