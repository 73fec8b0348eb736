// Finds order statistics a digit at a time: each pass counts, by their next digit, the samples that
// begin as a wanted one is known to.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>

#include "histogram/edges.hpp"
#include "histogram/fill.hpp"
#include "histogram/short_groups.hpp"
#include "reduce/arithmetic.hpp"

namespace yoke {
namespace detail {
namespace {

// Wider digits take fewer passes, but the table should stay in each worker's cache.
constexpr unsigned widest_digit = 16;
constexpr unsigned narrowest_digit = 4;
constexpr std::uint64_t least_digit_slots = 1 << 11;
constexpr std::uint64_t most_digit_slots = 1 << 19;

DigitMap digit_map(DType dtype, const DigitPass& pass) {
  return {.sign = is_signed(dtype) ? std::uint64_t{1} << (8 * size_of(dtype) - 1) : 0,
          .infinity = is_float(dtype) ? infinity_bits(dtype) : 0,
          .shift = pass.shift,
          .digit_bits = pass.digit_bits,
          .wanted = pass.wanted,
          .prefixes = pass.prefixes.data()};
}

/// One percentile of one group, as far as it is known.
struct Sought {
  std::uint64_t prefix = 0;
  /// It is the first sample at which the weight reaches this, of those with that prefix.
  double reach = 0;
  bool exists = true;

  void narrow(std::span<const double> by_digit) {
    std::size_t digit = 0;
    double passed = 0;
    double before = 0;
    // Sums that round another way than in the last pass may fall just short, which gives the last.
    for (std::size_t next = 0; next < by_digit.size(); passed += by_digit[next++]) {
      if (by_digit[next] == 0) continue;
      digit = next;
      before = passed;
      if (passed + by_digit[next] >= reach) break;
    }
    reach -= before;
    prefix = prefix * by_digit.size() + digit;
  }
};

void aim(std::span<Sought> sought, std::span<const double> percents, std::span<const double> row,
         bool weighted) {
  const std::span<const double> inner = row.first(row.size() - 1);
  const double total = std::accumulate(inner.begin(), inner.end(), 0.0);
  if (!std::isfinite(total)) {
    throw InvalidArgument("percentiles need weights that are finite, and not negative");
  }
  for (std::size_t which = 0; which < sought.size(); ++which) {
    sought[which].reach = weight_to_reach(percents[which], total, weighted);
    sought[which].exists = total > 0 && row.back() == 0;
  }
}

/// Before its digit is chosen. It has at least one bit to find.
DigitPass first_pass(DType dtype, Interval extent, std::size_t groups) {
  DigitPass pass{.shift = static_cast<unsigned>(8 * size_of(dtype)), .wanted = 1};
  std::uint64_t prefix = 0;
  if (extent != no_extent) {
    const auto key = [&](long double value) {
      return static_cast<std::uint64_t>(value +
                                        static_cast<long double>(digit_map(dtype, {}).sign));
    };
    pass.shift = static_cast<unsigned>(std::bit_width((key(extent.lo) ^ key(extent.hi)) | 1));
    prefix = key(extent.lo) >> 1 >> (pass.shift - 1);
  }
  pass.prefixes.assign(groups, prefix);
  return pass;
}

std::uint64_t digit_slots(const Strided& samples, const Selection& selection) {
  if (!samples.on_device) return samples.size / 64;
  // A GPU reads 16 KiB in the time that a slot takes to reach the host and be looked through.
  if (samples.is_packed() && !is_selective(selection)) return samples.bytes().size >> 14;
  // Most samples share a few digits, and would queue up for any that shared memory does not hold.
  constexpr std::uint64_t beside_a_tile = 5000;
  return std::min(
      samples.size / 256,
      beside_a_tile * (selection.groups.run < beside_a_tile ? 1 : selection.groups.count));
}

/// The low bits of an f32 that are 0 in all that were stored so.
unsigned idle_bits(Encoding encoding) {
  return encoding == Encoding::f16 ? 13 : encoding == Encoding::bf16 ? 16 : 0;
}

Scalar value_of(DType dtype, unsigned idle, const Sought& sought) {
  if (!sought.exists) return std::numeric_limits<double>::quiet_NaN();
  const std::uint64_t bits = digit_map(dtype, {}).bits_of(sought.prefix << idle) >> idle << idle;
  return dispatch(dtype, [&](auto value) {
    static_assert(std::endian::native == std::endian::little);
    std::memcpy(&value, &bits, sizeof(value));
    return Scalar(value);
  });
}

}  // namespace

void DigitCounts::merge(const DigitCounts& other) {
  std::ranges::transform(table, other.table, table.begin(), std::plus{});
}

DigitCounts count_digits(Runtime& runtime, const Strided& samples, const Selection& selection,
                         const DigitPass& pass, const RunOptions& run) {
  validate(samples, selection);
  if (!selection.more_weights.empty()) throw InvalidArgument("percentiles take one set of weights");
  HistogramFill fill({{samples.dtype, digit_map(samples.dtype, pass)}}, {samples}, selection);
  runtime.run(fill, run);
  if (selection.weights) return {std::move(fill.sums)};
  return {{fill.counts.begin(), fill.counts.end()}};
}

std::vector<Scalar> search_percentiles(DType dtype, std::span<const double> percents,
                                       const Selection& selection, const CountDigits& count,
                                       std::uint64_t slots, Interval extent, unsigned idle) {
  const std::size_t groups = selection.groups.count;
  validate_percents(percents, groups);
  if (percents.empty()) return {};
  DigitPass pass = first_pass(dtype, extent, groups);
  std::vector<Sought> sought(groups * percents.size(), {.prefix = pass.prefixes.front()});
  slots = std::clamp(slots, least_digit_slots, most_digit_slots);
  for (bool first = true; pass.shift != idle; first = false) {
    const auto room = static_cast<unsigned>(std::bit_width(slots / pass.prefixes.size()));
    const std::uint64_t passes =
        task_count(pass.shift - idle, std::clamp(room, narrowest_digit, widest_digit));
    pass.digit_bits = static_cast<unsigned>(task_count(pass.shift - idle, passes));
    pass.shift -= pass.digit_bits;
    const std::vector<double> table = count(pass).table;
    const std::size_t digits = std::size_t{1} << pass.digit_bits;
    for (std::size_t group = 0; group < groups; ++group) {
      const auto row =
          std::span(table).subspan(group * table.size() / groups, table.size() / groups);
      const auto own = std::span(sought).subspan(group * percents.size(), percents.size());
      const auto prefixes = std::span(pass.prefixes).subspan(group * pass.wanted, pass.wanted);
      if (first) aim(own, percents, row, selection.weights.has_value());
      for (Sought& one : own) {
        const auto which = std::ranges::lower_bound(prefixes, one.prefix) - prefixes.begin();
        one.narrow(row.subspan(which * digits, digits));
      }
    }
    pass.wanted = static_cast<std::uint32_t>(percents.size());
    pass.prefixes.resize(sought.size());
    std::ranges::transform(sought, pass.prefixes.begin(), &Sought::prefix);
    for (auto own = pass.prefixes.begin(); own != pass.prefixes.end(); own += pass.wanted) {
      std::sort(own, own + pass.wanted);
    }
  }
  std::vector<Scalar> values(sought.size());
  std::ranges::transform(sought, values.begin(), std::bind_front(value_of, dtype, idle));
  return values;
}

bool sort_percentiles(Runtime& runtime, const Strided& samples, std::span<const double> percents,
                      const Selection& selection, MutableView results, const RunOptions& run) {
  validate(samples, selection);
  if (percents.empty() || !ShortGroups::suits(samples, selection, run)) return false;
  ShortGroupsOnGpu groups(samples, percents, selection.groups.count, results);
  ShortGroups& on_cpu = groups;
  runtime.run(samples.on_device ? WorkloadRef(groups) : WorkloadRef(on_cpu), run);
  return true;
}

Interval masked_extent(DType dtype, const CountDigits& count) {
  std::optional<bool> has_nan;
  const auto bounds = search_percentiles(dtype, std::array{0.0, 100.0}, {}, [&](const auto& pass) {
    DigitCounts counts = count(pass);
    has_nan = counts.table.back() != 0;
    return counts;
  });
  const Interval extent{bounds[0].exact(), bounds[1].exact()};
  return std::isnan(extent.lo) && has_nan == false ? no_extent : extent;
}

}  // namespace detail

std::vector<Scalar> percentiles(Runtime& runtime, const Strided& samples,
                                std::span<const double> percents, const Selection& selection,
                                const RunOptions& run) {
  detail::validate(samples, selection);
  if (!percents.empty() && detail::ShortGroups::suits(samples, selection, run)) {
    detail::validate_percents(percents, selection.groups.count);
    return dispatch(samples.dtype, [&]<class T>(T) {
      std::vector<T> found(selection.groups.count * percents.size());
      detail::sort_percentiles(runtime, samples, percents, selection, found, run);
      return std::vector<Scalar>(found.begin(), found.end());
    });
  }
  // Wide integers mostly use few of their bits, and their extent takes a much quicker pass.
  const bool are_wide =
      !is_float(samples.dtype) && size_of(samples.dtype) >= 4 && samples.memory().data != nullptr;
  return detail::search_percentiles(
      samples.dtype, percents, selection,
      [&](const auto& pass) {
        return detail::count_digits(runtime, samples, selection, pass, run);
      },
      detail::digit_slots(samples, selection), are_wide ? extent(runtime, samples, run) : no_extent,
      detail::idle_bits(samples.arrangement().encoding));
}

}  // namespace yoke
