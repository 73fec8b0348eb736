#include "yoke/partial.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "yoke/histogram.hpp"
#include "yoke/reduce.hpp"

namespace yoke {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Writes down the order of its merges.
struct Bracketing {
  std::string text;

  void merge(const Bracketing& next) { text = '(' + text + next.text + ')'; }
  auto fields() { return std::tie(text); }
};

Partials<Bracketing> lettered(std::string_view letters) {
  Partials<Bracketing> pieces;
  for (const char letter : letters) pieces.add(letter - 'a', {std::string(1, letter)});
  return pieces;
}

TEST(Partials, MergeInOneOrderWhoeverHadWhichPiece) {
  std::string letters = "abcdefg";
  for (bool more = true; more; more = std::ranges::next_permutation(letters).found) {
    Partials<Bracketing> here = lettered(letters.substr(0, 3));
    here.merge(deserialize<Partials<Bracketing>>(serialize(lettered(letters.substr(3)))));
    ASSERT_EQ(std::move(here).whole().text, "(((ab)(cd))((ef)g))") << letters;
  }
  EXPECT_EQ(lettered("a").whole().text, "a");
}

TEST(Partials, NameAPieceThatIsMissingOrGivenTwice) {
  for (const auto& [letters, cause] : {std::pair{"", "no pieces"},
                                       {"bc", "piece 0 is missing"},
                                       {"abd", "piece 2 is missing"},
                                       {"abb", "piece 1 is missing, or was given twice"}}) {
    EXPECT_THAT([given = letters] { return lettered(given).whole(); },
                ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
  }
}

TEST(Partials, BytesOfAnotherLengthAreRefused) {
  const std::string bytes = serialize(HistogramResult{{1, 2}, {0, 1, 2}, 3, 4, 5});
  EXPECT_EQ(deserialize<HistogramResult>(bytes), (HistogramResult{{1, 2}, {0, 1, 2}, 3, 4, 5}));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(deserialize<HistogramResult>(bytes.substr(0, size)), InvalidArgument) << size;
  }
  EXPECT_THROW(deserialize<HistogramResult>(bytes + 'x'), InvalidArgument);
  EXPECT_THROW(deserialize<HistogramResult>(std::string(64, '\xff')), InvalidArgument);
}

class InPieces : public testing::Test {
 protected:
  static constexpr std::size_t piece_size = 4096;

  InPieces() {
    std::mt19937 random(1);  // NOLINT(cert-*, bugprone-random-generator-seed)
    std::lognormal_distribution<float> wide(0, 9);
    for (float& value : values) value = wide(random) * (random() % 2 == 0 ? 1.0F : -1.0F);
    for (std::size_t first = 0; first < values.size(); first += piece_size) {
      pieces.emplace_back(
          std::span(values).subspan(first, std::min(piece_size, values.size() - first)));
    }
  }

  Runtime runtime{{.devices = Devices::none()}};
  std::vector<float> values = std::vector<float>(10 * piece_size + 7);
  std::vector<std::span<const float>> pieces;
};

TEST_F(InPieces, AFloatSumKeepsItsBits) {
  Partials<ReducePartial> sums;
  for (std::size_t index = pieces.size(); index-- > 0;) {
    Reduction reduction(pieces[index]);
    runtime.run(reduction);
    sums.add(index, reduction.partial());
  }
  EXPECT_EQ(std::move(sums).whole().value().text(), reference::reduce(values).text());
}

TEST_F(InPieces, HistogramsMergeIntoThatOfTheWhole) {
  yoke::Interval all = yoke::no_extent;
  for (const auto piece : pieces) all.merge(yoke::extent(runtime, piece));

  yoke::Partials<yoke::HistogramResult> counts;
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    counts.add(index, yoke::histogram(runtime, pieces[index], {.extent = all}));
  }
  const yoke::HistogramResult whole = std::move(counts).whole();
  EXPECT_EQ(whole, reference::histogram(values));

  HistogramResult first = reference::histogram(pieces[0]);
  EXPECT_THAT([&] { first.merge(reference::histogram(pieces[1])); },
              ThrowsMessage<InvalidArgument>(HasSubstr("different edges")));
  EXPECT_EQ(first, reference::histogram(pieces[0]));
}

TEST_F(InPieces, SamplesInNoBinAreMergedToo) {
  values[5] = values.back() = NAN;
  const HistogramOptions options{.range = Interval{-1, 1}};
  HistogramResult whole = reference::histogram(pieces[0], options);
  for (const auto piece : std::span(pieces).subspan(1)) {
    whole.merge(reference::histogram(piece, options));
  }
  EXPECT_EQ(whole, reference::histogram(values, options));

  Interval all = reference::extent(pieces[0]);
  all.merge(reference::extent(pieces[1]));
  EXPECT_TRUE(std::isnan(all.lo) && std::isnan(all.hi));
}

}  // namespace
}  // namespace yoke
