#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <limits>

#include "charts/charts.hpp"
#include "charts/table.hpp"
#include "yoke/error.hpp"

namespace yoke::study {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Table, AlignsItsColumnsByCharacters) {
  Table table({{"name", Align::left}, {"n"}, {"note", Align::left}});
  table.add({"é\nx", "100", ""});
  table.add({"longer", "7", "ok"});
  EXPECT_EQ(table.text(),
            "name      n  note\n"
            "é x     100\n"
            "longer    7  ok\n");
  EXPECT_THROW(table.add({"short"}), InvalidArgument);
}

TEST(Numbers, ReadWellAtTheEdgesOfTheirUnits) {
  EXPECT_EQ(time_text(0.03124), "31.2 ms");
  EXPECT_EQ(time_text(0.0009996), "1.00 ms");
  EXPECT_EQ(time_text(850e-6), "850 us");
  EXPECT_EQ(rate_text(64e9), "64.0 GB/s");
  EXPECT_EQ(percent_text(0.99999), "99.9%");
  EXPECT_EQ(percent_text(1), "100%");
  EXPECT_EQ(percent_text(-0.25), "-25.0%");
  EXPECT_EQ(median({9, 1, 2, 4}), 3);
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
  for (const std::string& svg :
       {to_svg(LineChart{name, name, {name}, {name}, {{name, {{1, 1}}}}, {{name, 1}}}),
        to_svg(BarChart{name, name, {name}, {{name, 1, name, name, name}}})}) {
    EXPECT_THAT(svg, HasSubstr(">&lt;/text&gt;&amp; \uFFFD</text>"));
    EXPECT_THAT(svg, Not(HasSubstr("</text>&")));
  }
}

TEST(Charts, LeaveOutWhatAnAxisCannotShow) {
  const double infinity = std::numeric_limits<double>::infinity();
  const Axis logarithmic{.logarithmic = true};
  for (const std::string& svg :
       {to_svg(LineChart{}), to_svg(BarChart{}),
        to_svg(LineChart{.y = logarithmic, .series = {{"a", {{0, 0}, {1, infinity}, {2, 5}}}}}),
        to_svg(BarChart{.axis = logarithmic, .bars = {{"a", 0}, {"b", std::nan("")}}})}) {
    EXPECT_THAT(svg, Not(testing::AnyOf(HasSubstr("nan"), HasSubstr("inf"), HasSubstr("=\"-"))));
    EXPECT_THAT(svg, testing::EndsWith("</svg>\n"));
  }
}

}  // namespace
}  // namespace yoke::study
