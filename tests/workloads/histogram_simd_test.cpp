// The histogram's counters give the same counts with each instruction set.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <set>

#include "histogram/narrowing.hpp"
#include "histogram/slot_counts.hpp"
#include "support/placed.hpp"
#include "support/rig.hpp"
#include "workloads/shortcut_samples.hpp"
#include "workloads/simd_targets.hpp"

namespace yoke::test {
namespace {

void expect_shortcut_is_taken(View samples, const HistogramOptions& options) {
  using detail::batch_samples;
  if (detail::widest_simd != detail::Simd::avx512) return;
  const detail::BinAxis axis(samples.dtype,
                             detail::BinEdges{reference::histogram(samples, options).edges});
  std::size_t narrowed = 0;
  for (std::size_t first = 0; first + batch_samples <= samples.size; first += batch_samples) {
    const auto* batch =
        static_cast<const std::byte*>(samples.data) + first * size_of(samples.dtype);
    std::array<std::uint8_t, batch_samples> bytes{};
#ifdef __x86_64__
    narrowed += detail::narrow_if_inside(axis.map(), batch, bytes.data()) ? 1 : 0;
#endif
  }
  EXPECT_GT(narrowed, 0) << name(samples.dtype) << " from "
                         << options.range.value_or(Interval{}).lo;
}

/// Long enough for the byte counter's queues to fill and drain many times.
Values samples_for_counters(Random& random, DType dtype) {
  Values samples =
      random_values(random, dtype, random.between(0, dtype == DType::u8 ? 40'000 : 9000));
  if (dtype == DType::u8 && random.one_in(2)) {
    const auto mask = static_cast<std::uint8_t>(random.one_in(2) ? 0 : random.next());
    for (std::uint8_t& byte : samples.view().as<std::uint8_t>()) byte = (byte & mask) ^ 0x93;
  }
  return samples;
}

/// Each sample on or beside an edge lies among many that are far from one, so that nothing but its
/// own doubt takes its batch to the exact comparison.
template <class T>
void expect_rough_map_is_right(Interval range, std::uint64_t bins) {
  const HistogramOptions options{.bins = bins, .range = range};
  const detail::BinEdges edges = detail::make_edges(dtype_of<T>(), options);
  const detail::BinAxis axis(dtype_of<T>(), edges);
  using Sample = std::conditional_t<sizeof(T) == 2, std::uint16_t, T>;
  ASSERT_NE(std::get<detail::EdgeMap<Sample>>(axis.map()).rough.doubt, 0);
  std::vector<T> tried{std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max(),
                       std::numeric_limits<T>::quiet_NaN(), std::numeric_limits<T>::infinity()};
  for (const double edge : edges.all()) {
    const auto near = static_cast<T>(edge);
    if constexpr (std::is_integral_v<T>) {
      tried.insert(tried.end(), {static_cast<T>(near - 1), near, static_cast<T>(near + 1)});
    } else {
      tried.insert(tried.end(),
                   {std::nextafter(near, tried[0]), near, std::nextafter(near, tried[1])});
    }
  }
  std::vector<T> samples(64 * tried.size(), static_cast<T>((edges.at(0) + edges.at(1)) / 2));
  for (std::size_t at = 0; at < tried.size(); ++at) samples[64 * at + at % 64] = tried[at];
  Runtime runtime(options_for(Rig::none));
  const HistogramResult expected = reference::histogram(samples, options);
  for_each_simd_target([&] {
    EXPECT_TRUE(HistogramResult(histogram(runtime, samples, options)) == expected)
        << name(dtype_of<T>()) << " in " << bins;
  });
}

void expect_every_instruction_set_agrees() {
  for (const std::uint64_t bins : {3, 57, 1003}) {
    expect_rough_map_is_right<float>({0.1, 0.9}, bins);
    expect_rough_map_is_right<double>({-1e9, 7.7e8}, bins);
    expect_rough_map_is_right<std::int16_t>({-30'001, 29'000}, bins);
    expect_rough_map_is_right<std::uint32_t>({5, 4'000'000'000}, bins);
    expect_rough_map_is_right<std::int64_t>({-1e12, 3.5e13 + 1}, bins);
  }
  for_each_shortcut(expect_shortcut_is_taken);
  Random random(9);
  for (int trial = 0; trial < 120; ++trial) {
    const DType dtype = trial % 4 == 0 ? DType::u8 : random.pick(all_dtypes);
    Values samples = samples_for_counters(random, dtype);
    HistogramOptions options{.bins = random.pick(std::array{1U, 100U, 254U, 255U, 256U, 257U})};
    if (random.one_in(2)) {
      // Now some samples lie below and above the range.
      const std::vector<double> whole = reference::histogram(samples.view(), {.bins = 8}).edges;
      options.range = {whole[2], whole[6]};
      if (dtype == DType::f32 && samples.view().size != 0) samples.view().as<float>()[0] = NAN;
    }
    const HistogramResult expected = reference::histogram(samples.view(), options);
    const detail::BinEdges edges{expected.edges, expected.exact_edges};
    const detail::BinAxis axis(dtype, edges);
    for (const auto method : std::set{detail::ByteMethod::tables, detail::best_byte_method()}) {
      for_each_simd_target([&] {
        detail::SlotCounts counter(axis, method);
        const Range all{0, axis.slots()};
        counter.count(
            {static_cast<const std::byte*>(samples.view().data), samples.view().bytes().size}, all);
        const std::span<const std::uint32_t> counts = counter.totals(all);
        const auto sum = [&](std::uint64_t first, std::uint64_t end) {
          return std::reduce(counts.data() + first, counts.data() + end, std::uint64_t{0});
        };
        const auto place = [&](std::size_t edge) { return axis.first_place(edge, edges); };
        HistogramResult result{{},
                               edges.listed,
                               sum(0, place(0)),
                               sum(place(edges.bins()), all.end - 1),
                               counts.back(),
                               {},
                               edges.exact};
        for (std::size_t bin = 0; bin < edges.bins(); ++bin) {
          result.counts.push_back(sum(place(bin), place(bin + 1)));
        }
        EXPECT_TRUE(result == expected)
            << "trial " << trial << ", method " << static_cast<int>(method);
      });
    }
  }
}

TEST(HistogramCpu, EveryInstructionSetOfThisCpuAgrees) { expect_every_instruction_set_agrees(); }

// A GPU host's CPU may have instruction sets that CI's lacks.
TEST(GpuHostHistogramCpu, EveryInstructionSetOfThisCpuAgrees) {
  Runtime runtime(options_for(Rig::gpu));
  YOKE_REQUIRE_GPU(runtime);
  expect_every_instruction_set_agrees();
}

}  // namespace
}  // namespace yoke::test
