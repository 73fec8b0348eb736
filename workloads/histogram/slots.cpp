#include "histogram/slots.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "view_checks.hpp"

namespace yoke::detail {
namespace {

// Cells need no table of edges, but many more of them than bins would fall out of the cache.
constexpr std::uint64_t cells_always_allowed = 1 << 12;
// numpy compares an integer with an edge as a double, which is exact only this far from zero.
constexpr std::int64_t exact_limit = std::int64_t{1} << 53;

// Each task costs a block one ticket, which counts for more at the speed of GPU memory. On the
// host, smaller tasks let the two sides end closer together.
constexpr std::uint64_t host_task_bytes = 64 << 10;
constexpr std::uint64_t device_task_bytes = 256 << 10;
// A block's 32-bit counters must hold a whole task.
constexpr std::uint64_t most_task_samples = 1 << 30;

struct Values {
  std::int64_t first;
  std::int64_t end;
};

Values values_of(DType dtype) {
  const auto bits = static_cast<unsigned>(8 * size_of(dtype));
  if (bits == 64) return {is_signed(dtype) ? -exact_limit : 0, exact_limit};
  const std::int64_t first = is_signed(dtype) ? -(std::int64_t{1} << (bits - 1)) : 0;
  return {first, first + (std::int64_t{1} << bits)};
}

/// The first of `values` that is not below an edge; for the last edge, the first that is above it.
std::int64_t threshold(std::size_t edge, std::span<const double> edges, Values values) {
  const double whole =
      edge + 1 < edges.size() ? std::ceil(edges[edge]) : std::floor(edges[edge]) + 1;
  return static_cast<std::int64_t>(
      std::clamp(whole, static_cast<double>(values.first), static_cast<double>(values.end)));
}

/// The edges as a sample of type Real meets them: it has passed one if it is not below it.
template <class Real>
std::vector<Real> thresholds(std::span<const double> edges) {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> table(edges.size());
  for (std::size_t edge = 0; edge < edges.size(); ++edge) {
    const auto near = static_cast<Real>(edges[edge]);
    const bool falls_short = edge + 1 < edges.size() ? near < edges[edge] : near <= edges[edge];
    table[edge] = falls_short ? std::nextafter(near, Limits::infinity()) : near;
  }
  // Nothing passes an infinite last edge, and no comparison with NaN holds.
  if (edges.back() == Limits::infinity()) table.back() = Limits::quiet_NaN();
  return table;
}

template <class T>
EdgeMethod quickest_method(const EdgeMap<T>& map) {
  if (!std::isfinite(map.scale) || map.scale <= 0) return EdgeMethod::search;
  EdgeMethod method = EdgeMethod::compute;
  for (std::int32_t edge = 0; edge <= map.bins; ++edge) {
    if (map.nearest_edge(map.edges[edge]) != edge) return EdgeMethod::search;
    if (map.computed_edge(edge) != map.edges[edge]) method = EdgeMethod::look_up;
  }
  return method;
}

}  // namespace

std::uint64_t samples_in_task(View samples, std::uint64_t asked) {
  if (asked != 0) return std::min(asked, most_task_samples);
  return (may_be_on_gpu(samples) ? device_task_bytes : host_task_bytes) / size_of(samples.dtype);
}

Slots::Slots(DType dtype, std::span<const double> edges) : dtype_(dtype) {
  const std::size_t size = size_of(dtype);
  if (size > 1 && !is_float(dtype) && !edges.empty() && try_cells(edges)) return;
  if (size <= 2) {
    use_cells(values_of(dtype).first, values_of(dtype).end, 0);
  } else {
    use_edges(edges);
  }
}

bool Slots::try_cells(std::span<const double> edges) {
  const std::size_t size = size_of(dtype_);
  if (size == 8 && std::max(-edges.front(), edges.back()) >= static_cast<double>(exact_limit - 1)) {
    return false;
  }
  const Values values = values_of(dtype_);
  const std::size_t bins = edges.size() - 1;
  const std::int64_t first = threshold(0, edges, values);
  const std::int64_t end = threshold(bins, edges, values);
  if (first == end) return false;

  // The widest cell that divides every inner edge's distance from the first.
  std::uint64_t distances = std::uint64_t{1} << (8 * size - 1);
  for (std::size_t edge = 1; edge < bins; ++edge) {
    const std::int64_t value = threshold(edge, edges, values);
    if (value < end) distances |= static_cast<std::uint64_t>(value - first);
  }
  const auto shift = static_cast<unsigned>(std::countr_zero(distances));
  const std::uint64_t cells = task_count(end - first, std::uint64_t{1} << shift);
  if (size > 2 && cells > std::max(cells_always_allowed, bins)) return false;
  use_cells(first, end, shift);
  return true;
}

void Slots::use_cells(std::int64_t first, std::int64_t end, unsigned shift) {
  by_cells_ = true;
  first_value_ = first;
  end_value_ = end;
  shift_ = shift;
  inner_ = static_cast<std::uint32_t>(task_count(end - first, std::uint64_t{1} << shift));
  dispatch(dtype_, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (std::is_integral_v<T>) {
      using Key = std::make_unsigned_t<T>;
      constexpr auto sign = static_cast<Key>(std::numeric_limits<T>::min());
      map_ = CellMap<Key>{sign, static_cast<Key>(static_cast<Key>(first) ^ sign),
                          static_cast<Key>(static_cast<Key>(end - 1) ^ sign), shift, inner_};
    }
  });
}

void Slots::use_edges(std::span<const double> edges) {
  inner_ = static_cast<std::uint32_t>(edges.size() - 1);
  dispatch(dtype_, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (sizeof(T) > 2) {
      using Real = EdgeMap<T>::Real;
      auto& table = edge_table_.emplace<std::vector<Real>>(thresholds<Real>(edges));
      const double width = edges.back() - edges.front();
      EdgeMap<T> map{.edges = table.data(),
                     .lo = table.front(),
                     .step = static_cast<Real>(width / inner_),
                     .top = table.back(),
                     .scale = static_cast<Real>(inner_ / width),
                     .bins = static_cast<std::int32_t>(inner_),
                     .method = EdgeMethod::search};
      map.method = quickest_method(map);
      map_ = map;
    }
  });
}

std::uint64_t Slots::first_slot(std::size_t edge, std::span<const double> edges) const {
  if (!by_cells_) return edge + 1;
  const std::int64_t value = threshold(edge, edges, {first_value_, end_value_});
  return 1 + task_count(value - first_value_, std::uint64_t{1} << shift_);
}

Range Slots::owned_by(Range bins, std::span<const double> edges) const {
  return {bins.begin == 0 ? 0 : first_slot(bins.begin, edges),
          bins.end + 1 == edges.size() ? count() : first_slot(bins.end, edges)};
}

std::vector<std::uint32_t> Slots::places(std::span<const double> edges) const {
  std::vector<std::uint32_t> places;
  if (!by_cells_) return places;
  const auto above = static_cast<std::uint32_t>(edges.size());
  for (std::uint32_t edge = 0; edge < above; ++edge) places.resize(first_slot(edge, edges), edge);
  places.resize(count() - 1, above);
  places.push_back(above + 1);
  std::uint32_t slot = 0;
  if (std::ranges::all_of(places, [&](std::uint32_t place) { return place == slot++; })) return {};
  return places;
}

Interval Slots::extent(std::span<const std::uint64_t> table) const {
  const auto used = [](std::uint64_t samples) { return samples != 0; };
  const auto lowest = std::ranges::find_if(table, used);
  if (lowest == table.end()) return no_extent;
  const auto highest = std::find_if(table.rbegin(), table.rend(), used).base() - 1;
  return {static_cast<double>(first_value_ + (lowest - table.begin()) - 1),
          static_cast<double>(first_value_ + (highest - table.begin()) - 1)};
}

HistogramResult Slots::fold(std::span<const std::uint64_t> table, std::vector<double> edges) const {
  std::uint64_t slot = 0;
  const auto sum_up_to = [&](std::uint64_t end) {
    std::uint64_t sum = 0;
    for (; slot < end; ++slot) sum += table[slot];
    return sum;
  };
  HistogramResult result{.counts = std::vector<std::uint64_t>(edges.size() - 1)};
  result.below = sum_up_to(first_slot(0, edges));
  for (std::size_t bin = 0; bin < result.counts.size(); ++bin) {
    result.counts[bin] = sum_up_to(first_slot(bin + 1, edges));
  }
  result.above = sum_up_to(table.size() - 1);
  result.nan = table.back();
  result.edges = std::move(edges);
  return result;
}

}  // namespace yoke::detail
