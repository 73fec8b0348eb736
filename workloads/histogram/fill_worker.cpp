#include "histogram/fill_worker.hpp"

#include <algorithm>
#include <utility>

namespace yoke::detail {
namespace {

// Emptying a SlotCounts takes about as long as scattering this many samples for each slot.
constexpr std::uint64_t least_run_per_slot = 16;
// Up to 8 MiB for each worker. Beyond that, clearing and merging cost more than atomics do.
constexpr std::uint64_t most_counter_slots = 1 << 21;
constexpr std::size_t plane_bytes = 2 * ByteCounter::batch_size;

std::vector<SlotCounts> counters_for(const HistogramFill& fill) {
  const BinAxis& axis = fill.axes.front();
  const GroupMap groups = fill.group_map();
  const bool channels = groups.run == 1 && groups.ends == nullptr && groups.count <= most_channels;
  const std::uint64_t count = channels ? groups.count : 1;
  const std::uint64_t run = channels ? fill.size / count : std::min(groups.run, fill.size);
  // A counter that lasts the whole job is emptied once, and may save a worker its atomics.
  const bool lasts = (channels || groups.count == 1) && fill.size > fill.task_size;
  const bool pays =
      lasts ? fill.size / fill.likely_workers() * cells_per_atomic >= count * axis.slots()
            : run >= least_run_per_slot * axis.slots();
  std::vector<SlotCounts> counters;
  if (fill.counts_slots() && pays && count * axis.slots() <= most_counter_slots) {
    counters.reserve(count);
    while (counters.size() < count) counters.emplace_back(axis);
  }
  return counters;
}

}  // namespace

FillWorker::FillWorker(HistogramFill& fill, Side side)
    : fill_(fill),
      side_(side),
      groups_(fill.group_map()),
      wanted_slots_{0, fill.axes.front().slots()},
      counters_(counters_for(fill)),
      by_runs_(counters_.size() == 1 ||
               groups_.run >= std::max<std::uint64_t>(std::uint64_t{4} * fill.row_cells, 4096)),
      tally_(make_tally(side)),
      packed_(fill.feeds.size()) {
  if (counters_.empty() && fill.size > fill.task_size && fill.groups.count == 1) {
    std::visit(
        [&](auto& tally) { tally.expect(fill.size / fill.likely_workers(), Sharing::shared); },
        tally_);
  }
}

// An emulated GPU keeps its counts apart, so that they can be dropped if it fails.
FillWorker::AnyTally FillWorker::make_tally(Side side) const {
  const auto of = [&]<class Total>(Total) {
    return AnyTally(std::in_place_type<Tally<Total>>,
                    std::span(static_cast<Total*>(fill_.totals.data), fill_.totals.size),
                    fill_.planes(), by_runs_ ? fill_.row_cells : fill_.plane_cells(),
                    side == Side::gpu);
  };
  return fill_.weights != 0 ? of(double{}) : of(std::uint64_t{});
}

void FillWorker::read_from(const Claim& claim, std::uint64_t first) {
  first_ = first;
  for (std::size_t feed = 0; feed < fill_.feeds.size(); ++feed) {
    firsts_.at(feed) = fill_.feeds[feed].of(claim, packed_[feed]);
  }
}

void FillWorker::restrict_to(Range places, const std::byte* samples) {
  flush(Sharing::shared);
  wanted_slots_ = places;
  firsts_.front() = samples;
}

const std::byte* FillWorker::elements(std::size_t feed, std::uint64_t first) const {
  return firsts_[feed] + (first - first_) * fill_.feeds[feed].bytes_each();
}

/// A batch's elements. It prefetches as many again.
const std::byte* FillWorker::take(std::size_t feed, Range batch) const {
  const std::byte* const first = elements(feed, batch.begin);
  Prefetcher(first).fetch(batch.size() * fill_.feeds[feed].bytes_each());
  return first;
}

/// Those of the samples whose groups have no others.
Range FillWorker::whole_groups_in(Range samples) const {
  const Range none{samples.end, samples.end};
  if (fill_.task_edges != nullptr) return none;
  if (samples.size() == fill_.size) return samples;
  const bool groups_return = groups_.ends == nullptr && groups_.count != 1 &&
                             (fill_.first + fill_.size - 1) / groups_.run >= groups_.count;
  if (groups_.count == 1 || groups_return) return none;
  const auto group_start = [&](std::uint64_t sample) {
    if (groups_.ends == nullptr) return sample - sample % groups_.run;
    const std::uint32_t group = GroupCursor(groups_, sample).group();
    return group == 0 ? 0 : groups_.ends[group - 1];
  };
  const std::uint64_t begin = fill_.first + samples.begin;
  const std::uint64_t end = fill_.first + samples.end;
  const Range whole{
      group_start(begin) == begin ? begin : begin + GroupCursor(groups_, begin).left(),
      samples.end == fill_.size ? end : group_start(end)};
  return whole.begin < whole.end ? Range{whole.begin - fill_.first, whole.end - fill_.first} : none;
}

void FillWorker::add(Range samples) {
  if (since_flush_ >= 1U << 31) flush(Sharing::shared);  // Before a 32-bit counter can overflow.
  if (counters_.size() > 1) return count_channels(samples);
  const Range whole = whole_groups_in(samples);
  add_part({samples.begin, whole.begin}, Sharing::shared);
  add_part(whole, Sharing::alone);
  add_part({whole.end, samples.end}, Sharing::shared);
}

void FillWorker::add_part(Range samples, Sharing sharing) {
  while (!samples.empty()) {
    const GroupCursor cursor(groups_, fill_.first + samples.begin);
    if (by_runs_ && cursor.group() != group_) {
      flush(Sharing::shared);
      group_ = cursor.group();
    }
    const std::uint64_t size = by_runs_ ? std::min(cursor.left(), samples.size()) : samples.size();
    const Range run{samples.begin, samples.begin + size};
    samples.begin = run.end;
    since_flush_ += size;
    if (counters_.empty()) {
      std::visit([&](auto& tally) { tally.expect(size, sharing); }, tally_);
      for (std::uint64_t at = run.begin; at < run.end; at += batch_size) {
        scatter({at, std::min(at + batch_size, run.end)}, sharing);
      }
    } else {
      counters_.front().count({elements(0, run.begin), size * fill_.feeds.front().bytes_each()},
                              wanted_slots_);
    }
    if (by_runs_ && sharing == Sharing::alone) flush(sharing);
  }
}

void FillWorker::count_channels(Range samples) {
  const std::size_t bytes = fill_.feeds.front().bytes_each();
  const std::size_t channels = counters_.size();
  since_flush_ += samples.size();
  planes_.resize(channels * plane_bytes / sizeof(std::uint64_t));
  auto* const planes = reinterpret_cast<std::byte*>(planes_.data());
  while (!samples.empty()) {
    const std::size_t size = std::min(channels * plane_bytes / bytes, samples.size());
    split_channels({elements(0, samples.begin), size * bytes}, bytes, channels, planes,
                   plane_bytes);
    for (std::size_t plane = 0; plane < std::min(channels, size); ++plane) {
      counters_[(fill_.first + samples.begin + plane) % channels].count(
          {planes + plane * plane_bytes, task_count(size - plane, channels) * bytes},
          wanted_slots_);
    }
    samples.begin += size;
  }
}

/// Each is 1 more than a cell of the row, or 0 for a sample that is in none.
std::span<const std::uint32_t> FillWorker::find_places(Range batch) {
  const GroupCursor cursor(groups_, fill_.first + batch.begin);
  std::span places(places_.data(), batch.size());
  const BinAxis& first = fill_.axes.front();
  first.find(take(0, batch), cursor, places);
  if (wanted_slots_.size() < first.slots()) places = keep_only(wanted_slots_, places);
  std::uint32_t cells = first.cells();
  for (std::size_t which = 1; which < fill_.axes.size(); ++which) {
    const BinAxis& axis = fill_.axes[which];
    axis.find(take(which, batch), cursor, {next_places_.data(), places.size()});
    join_places(places, cells, next_places_.data(), axis.cells());
    cells *= axis.cells();
  }
  const std::uint32_t inner = clear_outer_places(
      places, cells, fill_.masked ? take(fill_.feeds.size() - 1, batch) : nullptr,
      scattered_outer_);
  // Those that are left out would queue up at one address. Only counts can lose their order.
  if (inner == 0) return {};
  const bool is_sparse = by_runs_ && fill_.weights == 0 && inner < places.size() / 2;
  return is_sparse ? keep_only({1, std::uint64_t{cells} + 1}, places) : places;
}

/// Makes the places of a batch count from the first group's row.
void FillWorker::move_to_rows(std::uint64_t first, std::size_t size) {
  GroupCursor cursor(groups_, fill_.first + first);
  const std::uint32_t cells = fill_.row_cells;
  const auto move = [&](std::size_t at, std::uint32_t row) {
    places_[at] += places_[at] != 0 ? row : 0;
  };
  if (groups_.run == 1 && groups_.ends == nullptr) {
    const std::size_t channels = groups_.count;
    for (std::size_t start = 0; start < std::min(channels, size); ++start, cursor.advance()) {
      const std::uint32_t row = cursor.group() * cells;
      for (std::size_t at = start; at < size; at += channels) move(at, row);
    }
    return;
  }
  for (std::size_t at = 0; at < size;) {
    const std::uint32_t row = cursor.group() * cells;
    const std::size_t end = at + std::min<std::uint64_t>(cursor.left(), size - at);
    cursor.advance(end - at);
    for (; at < end; ++at) move(at, row);
  }
}

void FillWorker::scatter(Range batch, Sharing sharing) {
  const std::span<const std::uint32_t> places = find_places(batch);
  const std::span amounts(amounts_.data(), places.size());
  const auto weigh = [&](std::size_t plane) {
    const std::size_t feed = fill_.axes.size() + plane;
    to_doubles(take(feed, batch), fill_.feeds[feed].elements().dtype, amounts);
  };
  if (fill_.weights != 0) weigh(0);
  if (const auto* digits = std::get_if<DigitMap>(&fill_.axes.front().map());
      digits && fill_.weights != 0) {
    std::ranges::transform(places, amounts, amounts.begin(), [&](auto place, double weight) {
      return digits->amount(place, weight);
    });
  }
  if (!by_runs_) move_to_rows(batch.begin, places.size());

  const std::size_t first = std::size_t{group_} * fill_.row_cells;
  if (auto* const counts = std::get_if<Tally<std::uint64_t>>(&tally_)) {
    return counts->add(0, first, places, [](std::size_t) { return 1U; }, sharing);
  }
  for (std::size_t plane = 0; plane < fill_.weights; ++plane) {
    if (plane != 0) weigh(plane);
    std::get<Tally<double>>(tally_).add(
        plane, first, places, [&](std::size_t at) { return amounts[at]; }, sharing);
  }
}

void FillWorker::flush(Sharing sharing) {
  if (std::exchange(since_flush_, 0) == 0) return;
  for (std::size_t which = 0; which < outer_slots; ++which) {
    outer_.at(which) += std::exchange(scattered_outer_.at(which), 0);
  }
  std::size_t row = std::size_t{group_} * fill_.row_cells;
  std::visit([&](auto& tally) { tally.flush(row, sharing); }, tally_);
  for (SlotCounts& counter : counters_) {
    flush(counter, std::exchange(row, row + fill_.row_cells), sharing);
  }
}

void FillWorker::flush(SlotCounts& counter, std::size_t row, Sharing sharing) {
  auto& tally = std::get<Tally<std::uint64_t>>(tally_);
  const std::span<const std::uint32_t> places = fill_.axes.front().places();
  const std::uint32_t cells = fill_.row_cells;
  const std::span<std::uint32_t> counts = counter.totals(wanted_slots_);
  for (std::size_t at = 0; at < counts.size();) {
    const auto slot = static_cast<std::uint32_t>(wanted_slots_.begin + at);
    const std::uint32_t place = places.empty() ? slot : places[slot];
    if (!is_inner(place, cells)) {
      outer_.at(outer_index(place, cells)) += std::exchange(counts[at++], 0);
      continue;
    }
    std::size_t size = 1;
    if (places.empty()) {
      size = std::min<std::size_t>(cells + 1 - place, counts.size() - at);
    } else {
      // The slots of one place go as one.
      for (; places[wanted_slots_.begin + at + 1] == place; ++at) {
        counts[at + 1] += std::exchange(counts[at], 0);
      }
    }
    tally.take(counts.subspan(at, size), row + place - 1, sharing);
    at += size;
  }
}

void FillWorker::gather() {
  for (SlotCounts& counter : counters_) counter.gather(wanted_slots_);
  std::visit([](auto& tally) { tally.gather(); }, tally_);
}

std::span<const Addend> FillWorker::addends() const {
  return std::visit([](const auto& tally) { return tally.addends(); }, tally_);
}

void FillWorker::finish() {
  flush(Sharing::ended);
  std::visit([](auto& tally) { tally.finish(); }, tally_);
  for (std::size_t which = 0; which < outer_slots; ++which)
    fill_.outer.at(which) += outer_.at(which);
}

}  // namespace yoke::detail
