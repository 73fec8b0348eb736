#include "histogram/bin_axis.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

#include "histogram/slot_batch.hpp"

namespace yoke::detail {
namespace {

// Cells need no table of edges, but many more of them than bins would fall out of the cache.
constexpr std::uint64_t cached_cells = 1 << 12;
// Each worker's cells are added up into bins by one thread, which takes so many samples to repay.
constexpr std::uint64_t samples_per_even_cell = 1024, samples_per_uneven_cell = 128;
// To compute in f32 is quicker than to widen, but each edge must first be checked.
constexpr std::int32_t most_checked_bins = 1 << 12;

IntegerCells values_of(DType dtype) {
  const Int128 count = Int128{1} << (8 * size_of(dtype));
  return is_signed(dtype) ? IntegerCells{-count / 2, count / 2} : IntegerCells{0, count};
}

/// The first integer that is not below `edge`, or the first that is `above` it.
template <class Integer, class Real>
Integer first_integer(Real edge, bool above) {
  const auto near = static_cast<Integer>(edge);
  return near +
         ((above ? static_cast<Real>(near) <= edge : static_cast<Real>(near) < edge) ? 1 : 0);
}

/// The first of `values` that is not below an edge; for the last edge, the first that is above it.
[[gnu::always_inline]] inline Int128 threshold(std::size_t edge, const BinEdges& edges,
                                               const IntegerCells& values) {
  const bool last = edge == edges.bins();
  const double nearest = edges.at(edge);
  if (edges.exact.empty() && std::abs(nearest) < 0x1p62)  // Much quicker than the general case.
    return std::clamp<Int128>(first_integer<std::int64_t>(nearest, last), values.first, values.end);
  const long double exact = edges.exact.empty() ? nearest : edges.exact[edge];
  return std::clamp(first_integer<Int128>(std::clamp(exact, -0x1p65L, 0x1p65L), last), values.first,
                    values.end);
}

/// Whether the edges are integers among the `values`, and all the same distance apart.
bool step_by_integers(const BinEdges& edges, const IntegerCells& values) {
  if (!edges.even) return false;
  const auto [lo, hi, step, bins, narrowed] = *edges.even;
  return std::max(-lo, hi) < 0x1p52 && lo == std::trunc(lo) && step == std::trunc(step) &&
         bins * step + lo == hi && static_cast<std::int64_t>(lo) >= values.first &&
         static_cast<std::int64_t>(hi) <= values.end;
}

/// Cells that no edge cuts through, if they suit the samples better than a comparison with edges.
std::optional<IntegerCells> cells_for(DType dtype, const BinEdges& edges, std::uint64_t samples) {
  if (is_float(dtype)) return std::nullopt;
  const std::size_t size = size_of(dtype);
  const IntegerCells values = values_of(dtype);
  if (edges.empty()) return values;
  if (size == 1) {
    const bool are_bins = step_by_integers(edges, values) && edges.bins() == 256;
    return IntegerCells{values.first, values.end, 0, false, are_bins};
  }
  IntegerCells cells{threshold(0, edges, values), threshold(edges.bins(), edges, values)};
  if (cells.first == cells.end) return std::nullopt;

  // The widest cell that divides every inner edge's distance from the first.
  std::uint64_t distances = std::uint64_t{1} << (8 * size - 1);
  Int128 inner = cells.first;
  std::uint64_t widths = 0;
  // One step tells of all that equal it. And once cells are single values and not bins, they stay
  // so.
  const std::size_t telling =
      std::min(edges.bins(), step_by_integers(edges, values) ? 2 : max_bins);
  for (std::size_t edge = 1; edge < telling && (distances % 2 == 0 || widths == 1); ++edge) {
    const Int128 next = threshold(edge, edges, values);
    if (next < cells.end) distances |= static_cast<std::uint64_t>(next - cells.first);
    widths |= next != inner ? static_cast<std::uint64_t>(next - inner) : ~std::uint64_t{0};
    inner = next;
  }
  inner = threshold(edges.bins() - 1, edges, values);
  cells.shift = static_cast<unsigned>(std::countr_zero(distances));
  cells.is_closed = inner < cells.end - 1 && cells.up_to(cells.end - 1) < cells.up_to(cells.end);
  if (cells.is_closed) --cells.end;
  cells.are_bins =
      widths == std::uint64_t{1} << cells.shift && cells.up_to(cells.end) == edges.bins();
  // A cell for each 16-bit value is still quicker than a search among uneven edges.
  const std::uint64_t most = size == 2 && !edges.even ? 1 << 16 : cached_cells;
  const bool few =
      cells.up_to(cells.end) <=
      std::max(
          std::min(most, samples / (edges.even ? samples_per_even_cell : samples_per_uneven_cell)),
          edges.bins());
  return few ? std::optional(cells) : std::nullopt;
}

/// An edge as a sample of type Real meets it: it has passed the edge if it is not below this.
template <class Real>
Real real_threshold(double edge, bool is_last) {
  using Limits = std::numeric_limits<Real>;
  // Nothing passes an infinite last edge, and no comparison with NaN holds.
  if (is_last && edge == Limits::infinity()) return Limits::quiet_NaN();
  const auto near = static_cast<Real>(edge);
  return (is_last ? near <= edge : near < edge) ? std::nextafter(near, Limits::infinity()) : near;
}

template <class T>
bool has_scale(const EdgeMap<T>& map) {
  return std::isfinite(map.scale) && map.scale > 0;
}

/// Whether the map's multiplication finds each of `edges` from its own value.
template <class T, class Edge>
bool guesses_well(const EdgeMap<T>& map, const std::vector<Edge>& edges) {
  if (!has_scale(map)) return false;
  std::int32_t index = 0;
  return std::ranges::all_of(edges, [&](Edge edge) {
    return map.nearest_edge(static_cast<EdgeMap<T>::Real>(edge)) == index++;
  });
}

RoughMap rough_map(const BinEdges& edges, std::uint64_t samples) {
  // It must repay a look at each edge, and leave few samples in doubt.
  constexpr std::uint64_t most_bins = 1 << 13, samples_per_edge = 8;
  constexpr std::int32_t most_doubt = RoughMap::one / 64;
  const std::size_t bins = edges.bins();
  if (bins > std::min(most_bins, samples / samples_per_edge) || !edges.exact.empty()) return {};
  const auto count = static_cast<double>(bins);
  RoughMap map{.lo = static_cast<float>(edges.at(0)),
               .scale = static_cast<float>(RoughMap::one * count / (edges.at(bins) - edges.at(0))),
               .first = RoughMap::one,
               .last = static_cast<float>(RoughMap::one * (count + 1.5)),
               .doubt = 0};
  if (!std::isnormal(map.scale) || !std::isfinite(map.lo)) return {};
  // The first look finds how far to raise the marks, so that no edge has one in the slot before it.
  for (int look = 0; look < 2; ++look) {
    std::int32_t least = 0;
    std::int32_t greatest = 0;
    for (std::size_t edge = 0; edge <= bins && greatest - least < most_doubt; ++edge) {
      const std::int32_t beyond = map.mark(static_cast<float>(edges.at(edge))) -
                                  static_cast<std::int32_t>(edge + 1) * RoughMap::one;
      least = std::min(least, beyond);
      greatest = std::max(greatest, beyond);
    }
    if (greatest - least >= most_doubt) break;
    map.doubt = greatest + 1;
    if (least == 0) return map;
    map.first -= static_cast<float>(2 * least);
  }
  return {};
}

/// The map points into `table`.
template <class T>
EdgeMap<T> edge_map(const BinEdges& edges, std::vector<typename EdgeMap<T>::Edge>& table) {
  using Real = EdgeMap<T>::Real;
  const auto bins = static_cast<std::int32_t>(edges.bins());
  const auto real_at = [&](std::int32_t edge) {
    return real_threshold<Real>(edges.at(edge), edge == bins);
  };
  const double width = edges.at(bins) - edges.at(0);
  EdgeMap<T> map{.edges = nullptr,
                 .lo = real_at(0),
                 .step = static_cast<Real>(width / bins),
                 .top = real_at(bins),
                 .scale = static_cast<Real>(bins / width),
                 .bins = bins,
                 .method = EdgeMethod::compute};
  if (edges.even && std::is_same_v<Real, double>) return map;
  const auto is_computed = [&](std::int32_t edge) {
    const Real computed = map.computed_edge(edge);
    return computed == real_at(edge) && map.nearest_edge(computed) == edge;
  };
  if (edges.exact.empty() && (!edges.even || bins <= most_checked_bins) && has_scale(map) &&
      std::ranges::all_of(std::views::iota(0, bins + 1), is_computed)) {
    return map;
  }
  if (const std::optional<EvenEdges>& even = edges.even) {
    map.method = EdgeMethod::widen;
    map.wide = {even->lo, even->step, 1 / even->step, even->narrowed};
    return map;
  }
  table.reserve(bins + 1);
  if constexpr (EdgeMap<T>::whole_edges) {
    const IntegerCells values = values_of(dtype_of<T>());
    for (std::int32_t edge = 0; edge <= bins; ++edge) {
      const Int128 first = threshold(edge, edges, values);
      map.passable += first < values.end ? 1 : 0;
      table.push_back(static_cast<T>(std::min(first, values.end - 1)));
    }
  } else {
    for (std::int32_t edge = 0; edge <= bins; ++edge) table.push_back(real_at(edge));
  }
  map.edges = table.data();
  map.method = guesses_well(map, table) ? EdgeMethod::look_up : EdgeMethod::search;
  return map;
}

}  // namespace

BinAxis::BinAxis(DType dtype, const IntegerCells& cells, std::uint32_t count)
    : dtype_(dtype), cells_(cells), slots_(count + outer_slots) {
  dispatch_word(dtype, [&]<class Key>(Key) {
    const auto sign = static_cast<Key>(is_signed(dtype) ? Key{1} << (8 * sizeof(Key) - 1) : 0);
    const auto key = [&](Int128 value) { return static_cast<Key>(static_cast<Key>(value) ^ sign); };
    map_ = CellMap<Key>{sign,
                        key(cells.first),
                        key(cells.end - 1),
                        key(cells.end - (cells.is_closed ? 0 : 1)),
                        cells.shift,
                        count};
  });
}

BinAxis BinAxis::counting(DType dtype, std::uint32_t bins) {
  const IntegerCells values = values_of(dtype);
  if (size_of(dtype) > 1) return {dtype, {0, std::min<Int128>(bins, values.end)}, bins};
  BinAxis axis(dtype, values, 256);
  axis.places_ = {0};
  for (auto value = static_cast<int>(values.first); value < values.end; ++value) {
    axis.places_.push_back(value < 0 ? 0 : std::min<std::uint32_t>(value, bins) + 1);
  }
  axis.places_.insert(axis.places_.end(), {bins + 1, bins + 2});
  return axis;
}

BinAxis::BinAxis(DType dtype, const BinEdges& edges, bool place_per_bin, std::uint64_t samples)
    : dtype_(dtype) {
  const std::optional<IntegerCells> cells = cells_for(dtype, edges, samples);
  if (!cells) {
    slots_ = static_cast<std::uint32_t>(edges.bins()) + outer_slots;
    dispatch(dtype, [&]<class T>(T) {
      if constexpr (sizeof(T) > 1) {
        using Sample = std::conditional_t<sizeof(T) == 2, std::uint16_t, T>;
        const auto table = std::make_shared<std::vector<typename EdgeMap<Sample>::Edge>>();
        EdgeMap<Sample> map = edge_map<Sample>(edges, *table);
        map.sign = std::is_same_v<T, std::int16_t> ? 0x8000 : 0;
        if (!std::is_same_v<T, float> || map.method != EdgeMethod::compute)
          map.rough = rough_map(edges, samples);
        map_ = map;
        stored_edges_ = table;
      }
    });
    return;
  }
  *this = BinAxis(dtype, *cells, static_cast<std::uint32_t>(cells->up_to(cells->end)));
  if (!place_per_bin || cells->are_bins) return;
  const auto above = static_cast<std::uint32_t>(edges.bins() + 1);
  std::vector<std::uint32_t> places(slots_, above);
  std::uint64_t begin = 0;
  for (std::uint32_t edge = 0; edge < above; ++edge) {
    const std::uint64_t end = first_place(edge, edges);
    std::fill(places.data() + std::exchange(begin, end), places.data() + end, edge);
  }
  places.back() = above + 1;
  std::uint32_t slot = 0;
  const auto is_own = [&](std::uint32_t place) { return place == slot++; };
  if (!std::ranges::all_of(places, is_own)) places_ = std::move(places);
}

void BinAxis::find(const std::byte* samples, GroupCursor cursor,
                   std::span<std::uint32_t> found) const {
  if (by_digits()) return map_to_digits(std::get<DigitMap>(map_), dtype_, samples, cursor, found);
  if (const auto* const bytes = std::get_if<CellMap<std::uint8_t>>(&map_);
      bytes && !places_.empty()) {
    const std::uint32_t* const by_key = places_.data() + 1;
    const unsigned sign = bytes->sign;
    for (std::uint32_t& place : found) place = by_key[std::to_integer<unsigned>(*samples++) ^ sign];
    return;
  }
  map_to_slots(map_, samples, found);
  if (places_.empty()) return;
  for (std::uint32_t& place : found) place = places_[place];
}

std::uint64_t BinAxis::first_place(std::size_t edge, const BinEdges& edges) const {
  if (!cells_ || !places_.empty()) return edge + 1;
  return 1 + static_cast<std::uint64_t>(cells_->up_to(threshold(edge, edges, *cells_)));
}

std::vector<std::uint32_t> BinAxis::first_places(const BinEdges& edges) const {
  std::vector<std::uint32_t> places(edges.bins() + 1);
  for (std::size_t edge = 0; edge < places.size(); ++edge)
    places[edge] = static_cast<std::uint32_t>(first_place(edge, edges));
  return places;
}

Range BinAxis::places_of(Range bins, const BinEdges& edges) const {
  return {bins.begin == 0 ? 0 : first_place(bins.begin, edges),
          bins.end == edges.bins() ? row_size() : first_place(bins.end, edges)};
}

Interval BinAxis::extent(std::span<const std::uint64_t> row) const {
  const auto used = [](std::uint64_t samples) { return samples != 0; };
  const auto lowest = std::ranges::find_if(row, used);
  if (lowest == row.end()) return no_extent;
  const auto highest = std::find_if(row.rbegin(), row.rend(), used).base() - 1;
  const auto before = static_cast<std::int64_t>(values_of(dtype_).first) - 1;
  return {static_cast<double>(before + (lowest - row.begin())),
          static_cast<double>(before + (highest - row.begin()))};
}

}  // namespace yoke::detail
