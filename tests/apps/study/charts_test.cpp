#include <gmock/gmock.h>

#include <array>
#include <limits>

#include "charts/draw.hpp"
#include "charts/scale.hpp"
#include "charts/spread.hpp"
#include "charts/table.hpp"
#include "charts/turns.hpp"

namespace yoke::charts {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Table, AlignsItsColumns) {
  EXPECT_EQ(table_text({{"name", "n", "note"}, {"x", "100", ""}, {"longer", "7", "ok"}}, "<><"),
            "name      n  note\n"
            "x       100\n"
            "longer    7  ok\n");
}

TEST(Numbers, ReadWellAtTheEdgesOfTheirUnits) {
  EXPECT_EQ(time_text(0.03124), "31.2 ms");
  EXPECT_EQ(time_text(0.0009996), "1.00 ms");
  EXPECT_EQ(time_text(850e-6), "850 us");
  EXPECT_EQ(time_text(0.03124, Digits::report), "31.24 ms");
  EXPECT_EQ(time_text(0.0009996, Digits::report), "999.6 us");
  EXPECT_EQ(time_text(1.25, Digits::report), "1.250 s");
  EXPECT_EQ(rate_text(64e9), "64.0 GB/s");
  EXPECT_EQ(percent_text(0.99999), "99.9%");
  EXPECT_EQ(percent_text(1), "100%");
  EXPECT_EQ(percent_text(-0.25), "-25.0%");
  EXPECT_EQ(median({9, 1, 2, 4}), 3);
}

TEST(Spread, ADifferenceWithinEitherIsNone) {
  const MedianTime steady = MedianTime::of({10, 9, 11});
  EXPECT_EQ(spread_text(steady.spread), "20.0%");
  const auto behind_steady = [&](const std::vector<double>& runs) {
    return difference_text(difference(MedianTime::of(runs), steady));
  };
  EXPECT_EQ(behind_steady({12, 12, 12}), "none");
  EXPECT_EQ(behind_steady({14, 9, 15}), "none");
  EXPECT_EQ(behind_steady({14, 13, 15}), "+40.0%");
  EXPECT_EQ(behind_steady({5, 5}), "-50.0%");
  EXPECT_EQ(behind_steady({50}), "unknown");
}

TEST(Scale, RoundsItsLimitsOutward) {
  const Scale linear({}, std::array{3.0, 7.5}, 100, 900);
  EXPECT_DOUBLE_EQ(linear(0), 100);
  EXPECT_DOUBLE_EQ(linear(8), 900);
  const Scale logarithmic({.logarithmic = true}, std::array{0.0, 2.0, 500.0}, 300, 0);
  EXPECT_DOUBLE_EQ(logarithmic(1), 300);
  EXPECT_DOUBLE_EQ(logarithmic(100), 100);
}

TEST(Charts, KeepNamesAsText) {
  const std::string name = "</text>&\x01\xFF";
  EXPECT_THAT(
      to_svg({name, name, {name}, {name}, {{name, {{1, 1}}}}, {{name, 1}}}),
      testing::AllOf(HasSubstr(">&lt;/text&gt;&amp; \uFFFD</text>"), Not(HasSubstr("</text>&"))));
}

TEST(Charts, LeaveOutWhatAnAxisCannotShow) {
  const double infinity = std::numeric_limits<double>::infinity();
  const Axis logarithmic{.logarithmic = true};
  for (const std::string& svg :
       {to_svg(LineChart{}),
        to_svg(LineChart{.y = logarithmic, .series = {{"a", {{0, 0}, {1, infinity}, {2, 5}}}}})}) {
    EXPECT_THAT(svg, Not(testing::AnyOf(HasSubstr("nan"), HasSubstr("inf"), HasSubstr("=\"-"))));
    EXPECT_THAT(svg, testing::EndsWith("</svg>\n"));
  }
}

}  // namespace
}  // namespace yoke::charts
