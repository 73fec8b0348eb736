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

// Each task costs a block one ticket, which counts for more at the speed of GPU memory. On the
// host, smaller tasks let the two sides end closer together.
constexpr std::uint64_t host_task_bytes = 64 << 10;
constexpr std::uint64_t device_task_bytes = 256 << 10;
// A block's 32-bit counters must hold a whole task.
constexpr std::uint64_t most_task_samples = 1 << 30;

struct Values {
  Whole first;
  Whole end;
};

Values values_of(DType dtype) {
  const Whole count = Whole{1} << (8 * size_of(dtype));
  return is_signed(dtype) ? Values{-count / 2, count / 2} : Values{0, count};
}

/// The first of `values` that is not below an edge; for the last edge, the first that is above it.
Whole threshold(std::size_t edge, const Edges& edges, Values values) {
  const bool last = edge == edges.bins();
  const auto rounded = [&](auto value) { return last ? std::floor(value) : std::ceil(value); };
  Whole whole = 0;
  if (const double nearest = edges.nearest[edge];
      edges.exact.empty() && std::abs(nearest) < 0x1p62) {
    whole = static_cast<std::int64_t>(rounded(nearest));  // Much quicker than the general case.
  } else {
    const long double exact = edges.exact.empty() ? nearest : edges.exact[edge];
    whole = static_cast<Whole>(rounded(std::clamp(exact, -0x1p65L, 0x1p65L)));
  }
  return std::clamp(whole + (last ? 1 : 0), values.first, values.end);
}

/// How many cells of 2^shift values it takes to cover `values`.
Whole cells_in(Values values, unsigned shift) { return -((values.first - values.end) >> shift); }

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

/// Whether the map's multiplication finds each of `edges` from its own value.
template <class T, class Edge>
bool guesses_well(const EdgeMap<T>& map, const std::vector<Edge>& edges) {
  if (!std::isfinite(map.scale) || map.scale <= 0) return false;
  std::int32_t index = 0;
  return std::ranges::all_of(edges, [&](Edge edge) {
    return map.nearest_edge(static_cast<EdgeMap<T>::Real>(edge)) == index++;
  });
}

/// The map points into `table`.
template <class T>
EdgeMap<T> edge_map(const Edges& edges, std::vector<typename EdgeMap<T>::Edge>& table) {
  using Real = EdgeMap<T>::Real;
  std::vector<Real> reals = thresholds<Real>(edges.nearest);
  const double width = edges.nearest.back() - edges.nearest.front();
  const auto bins = static_cast<std::int32_t>(edges.bins());
  EdgeMap<T> map{.edges = nullptr,
                 .lo = reals.front(),
                 .step = static_cast<Real>(width / bins),
                 .top = reals.back(),
                 .scale = static_cast<Real>(bins / width),
                 .bins = bins,
                 .method = EdgeMethod::compute};
  std::int32_t index = 0;
  const auto is_computed = [&](Real edge) { return map.computed_edge(index++) == edge; };
  if (edges.exact.empty() && std::ranges::all_of(reals, is_computed) && guesses_well(map, reals)) {
    return map;
  }
  if constexpr (EdgeMap<T>::whole_edges) {
    const Values values = values_of(dtype_of<T>());
    for (std::int32_t edge = 0; edge <= bins; ++edge) {
      const Whole first = threshold(edge, edges, values);
      map.passable += first < values.end ? 1 : 0;
      table.push_back(static_cast<T>(std::min(first, values.end - 1)));
    }
  } else {
    table = std::move(reals);
  }
  map.edges = table.data();
  map.method = guesses_well(map, table) ? EdgeMethod::look_up : EdgeMethod::search;
  return map;
}

}  // namespace

std::uint64_t samples_in_task(View samples, std::uint64_t asked) {
  if (asked != 0) return std::min(asked, most_task_samples);
  return (may_be_on_gpu(samples) ? device_task_bytes : host_task_bytes) / size_of(samples.dtype);
}

Slots::Slots(DType dtype, const Edges& edges) : dtype_(dtype) {
  const std::size_t size = size_of(dtype);
  if (size > 1 && !is_float(dtype) && !edges.empty() && try_cells(edges)) return;
  if (size <= 2) {
    use_cells(values_of(dtype).first, values_of(dtype).end, 0);
  } else {
    use_edges(edges);
  }
}

bool Slots::try_cells(const Edges& edges) {
  const std::size_t size = size_of(dtype_);
  const Values values = values_of(dtype_);
  const std::size_t bins = edges.bins();
  const Whole first = threshold(0, edges, values);
  const Whole end = threshold(bins, edges, values);
  if (first == end) return false;

  // The widest cell that divides every inner edge's distance from the first.
  std::uint64_t distances = std::uint64_t{1} << (8 * size - 1);
  for (std::size_t edge = 1; edge < bins; ++edge) {
    const Whole value = threshold(edge, edges, values);
    if (value < end) distances |= static_cast<std::uint64_t>(value - first);
  }
  const auto shift = static_cast<unsigned>(std::countr_zero(distances));
  const Whole cells = cells_in({first, end}, shift);
  if (size > 2 && cells > std::max(cells_always_allowed, bins)) return false;
  use_cells(first, end, shift);
  return true;
}

void Slots::use_cells(Whole first, Whole end, unsigned shift) {
  by_cells_ = true;
  first_value_ = first;
  end_value_ = end;
  shift_ = shift;
  inner_ = static_cast<std::uint32_t>(cells_in({first, end}, shift));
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

void Slots::use_edges(const Edges& edges) {
  inner_ = static_cast<std::uint32_t>(edges.bins());
  dispatch(dtype_, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (sizeof(T) > 2) {
      map_ = edge_map<T>(edges, edge_table_.emplace<std::vector<typename EdgeMap<T>::Edge>>());
    }
  });
}

std::uint64_t Slots::first_slot(std::size_t edge, const Edges& edges) const {
  if (!by_cells_) return edge + 1;
  const Whole value = threshold(edge, edges, {first_value_, end_value_});
  return 1 + static_cast<std::uint64_t>(cells_in({first_value_, value}, shift_));
}

Range Slots::owned_by(Range bins, const Edges& edges) const {
  return {bins.begin == 0 ? 0 : first_slot(bins.begin, edges),
          bins.end == edges.bins() ? count() : first_slot(bins.end, edges)};
}

std::vector<std::uint32_t> Slots::places(const Edges& edges) const {
  std::vector<std::uint32_t> places;
  if (!by_cells_) return places;
  const auto above = static_cast<std::uint32_t>(edges.bins() + 1);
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

HistogramResult Slots::fold(std::span<const std::uint64_t> table, Edges edges) const {
  std::uint64_t slot = 0;
  const auto sum_up_to = [&](std::uint64_t end) {
    std::uint64_t sum = 0;
    for (; slot < end; ++slot) sum += table[slot];
    return sum;
  };
  HistogramResult result{.counts = std::vector<std::uint64_t>(edges.bins())};
  result.below = sum_up_to(first_slot(0, edges));
  for (std::size_t bin = 0; bin < result.counts.size(); ++bin) {
    result.counts[bin] = sum_up_to(first_slot(bin + 1, edges));
  }
  result.above = sum_up_to(table.size() - 1);
  result.nan = table.back();
  result.edges = std::move(edges.nearest);
  result.exact_edges = std::move(edges.exact);
  return result;
}

}  // namespace yoke::detail
