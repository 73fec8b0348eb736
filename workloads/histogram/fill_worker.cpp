#include "histogram/fill_worker.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <utility>

namespace yoke::detail {
namespace {

constexpr std::size_t most_window_slots = 1 << 20;
// Copies keep an addition from waiting for the one before it, but they must share the cache.
constexpr std::size_t window_copies = 4;
constexpr std::size_t sums_in_cache = 4200;
// Emptying a SlotCounts takes about as long as scattering this many samples for each slot.
constexpr std::uint64_t least_run_per_slot = 16;
// Up to 8 MiB for each worker. Beyond that, clearing and merging cost more than atomics do.
constexpr std::uint64_t most_counter_slots = 1 << 21;
constexpr std::size_t plane_bytes = 2 * ByteCounter::batch_size;

void fetch_ahead(const std::byte* data, std::size_t bytes) { Prefetcher(data).fetch(bytes); }

}  // namespace

FillWorker::FillWorker(HistogramFill& fill, Side side)
    : fill_(fill),
      groups_(fill.groups()),
      wanted_slots_{0, fill.axis.slots()},
      own_table_(side == Side::gpu ? fill.table.size() : 0),
      table_(side == Side::gpu ? own_table_ : fill.table),
      table_is_shared_(side == Side::cpu) {
  const BinAxis& axis = fill.axis;
  const bool long_runs = groups_.run >= least_run_per_slot * axis.slots();
  const bool channels =
      groups_.run == 1 && groups_.ends == nullptr && groups_.count <= most_channels;
  const std::uint64_t counters = channels ? groups_.count : 1;
  if (!axis.by_digits() && !fill.selection.weights && !fill.selection.mask &&
      (long_runs || channels) && counters * axis.slots() <= most_counter_slots) {
    by_runs_ = long_runs;
    counters_.reserve(counters);
    while (counters_.size() < counters) counters_.emplace_back(axis);
    return;
  }
  if (table_.size() <= most_window_slots) {
    window_size_ = table_.size();
  } else if (axis.row_size() <= std::min<std::uint64_t>(most_window_slots, groups_.run)) {
    by_runs_ = true;
    window_size_ = axis.row_size();
  }
  const bool copies_fit = !by_runs_ && window_size_ * window_copies <= sums_in_cache;
  window_.resize(window_size_ * (copies_fit ? window_copies : 1));
}

void FillWorker::restrict_to(Range places) {
  flush();
  wanted_slots_ = places;
}

void FillWorker::add(SampleSpan rest) {
  if (since_flush_ >= 1U << 31) flush();  // Before a 32-bit counter can overflow.
  if (counters_.size() > 1) return count_channels(rest);
  const TaskLayout& layout = fill_.layout;
  while (rest.size != 0) {
    const GroupCursor cursor(groups_, rest.first);
    if (by_runs_ && cursor.group() != group_) {
      flush();
      group_ = cursor.group();
    }
    SampleSpan run = layout.take(rest, by_runs_ ? cursor.left() : rest.size);
    since_flush_ += run.size;
    if (counters_.empty()) {
      while (run.size != 0) scatter(layout.take(run, places_.size()));
    } else {
      counters_.front().count({run.samples, run.size * layout.sample_bytes}, wanted_slots_);
    }
  }
}

void FillWorker::count_channels(SampleSpan rest) {
  const std::size_t size = fill_.layout.sample_bytes;
  const std::size_t channels = counters_.size();
  since_flush_ += rest.size;
  planes_.resize(channels * plane_bytes / sizeof(std::uint64_t));
  auto* const planes = reinterpret_cast<std::byte*>(planes_.data());
  while (rest.size != 0) {
    const SampleSpan part = fill_.layout.take(rest, channels * plane_bytes / size);
    split_channels({part.samples, part.size * size}, size, channels, planes, plane_bytes);
    for (std::size_t plane = 0; plane < std::min<std::size_t>(channels, part.size); ++plane) {
      counters_[(part.first + plane) % channels].count(
          {planes + plane * plane_bytes, task_count(part.size - plane, channels) * size},
          wanted_slots_);
    }
  }
}

void FillWorker::scatter(SampleSpan batch) {
  const TaskLayout& layout = fill_.layout;
  const BinAxis& axis = fill_.axis;
  const std::uint32_t row_size = axis.row_size();
  const std::span places(places_.data(), batch.size);
  fetch_ahead(batch.samples, batch.size * layout.sample_bytes);
  axis.find(batch, groups_, places);
  if (wanted_slots_.size() < axis.slots()) batch.size = keep_only(wanted_slots_, places).size();
  const std::size_t size = batch.size;

  fetch_ahead(batch.weights, size * layout.weight_bytes);
  fetch_ahead(batch.mask, size * layout.mask_bytes);
  weigh(batch, layout.weight_type, places_.data(), row_size, amounts_.data());
  if (batch.weights != nullptr && axis.by_digits()) {
    std::ranges::transform(amounts_, amounts_.begin(), DigitMap::checked);
  }
  if (!by_runs_ && groups_.count > 1) {
    GroupCursor cursor(groups_, batch.first);
    for (std::size_t at = 0; at < size; ++at, cursor.advance()) {
      places_[at] += cursor.group() * row_size;
    }
  }

  std::size_t at = 0;
  if (window_.empty()) {
    for (const std::uint32_t place : places.first(size)) __builtin_prefetch(&table_[place], 1);
    // One addition for each run of equal places, or flat data would have every worker on one line.
    for (double sum = 0; at < size; ++at) {
      sum += amounts_[at];
      if (at + 1 < size && places_[at + 1] == places_[at]) continue;
      add_to_table(places_[at], std::exchange(sum, 0));
    }
    return;
  }
  double* const sums = window_.data();
  const std::size_t stride = window_.size() > window_size_ ? window_size_ : 0;
  for (; at + window_copies <= size; at += window_copies) {
    for (std::size_t copy = 0; copy < window_copies; ++copy) {
      sums[copy * stride + places_[at + copy]] += amounts_[at + copy];
    }
  }
  for (; at < size; ++at) sums[places_[at]] += amounts_[at];
}

void FillWorker::flush() {
  if (std::exchange(since_flush_, 0) == 0) return;
  std::size_t row = std::size_t{group_} * fill_.axis.row_size();
  for (std::size_t at = window_size_; at < window_.size(); ++at) {
    window_[at % window_size_] += std::exchange(window_[at], 0);
  }
  move_to_table(std::span(window_).first(window_size_), row);
  for (SlotCounts& counter : counters_) {
    move_to_table(counter.totals(wanted_slots_), row + wanted_slots_.begin, fill_.axis.places());
    row += fill_.axis.row_size();
  }
}

/// Adds `amounts` to the table from `first` on, or at those `places` after it, and zeroes them.
template <class Amount>
void FillWorker::move_to_table(std::span<Amount> amounts, std::size_t first,
                               std::span<const std::uint32_t> places) {
  if (table_is_shared_ || !places.empty()) {
    for (std::size_t at = 0; at < amounts.size(); ++at) {
      add_to_table(first + (places.empty() ? at : places[at]), amounts[at]);
    }
  } else {
    const std::span<double> sums = table_.subspan(first, amounts.size());
    std::ranges::transform(sums, amounts, sums.begin(), std::plus{});
  }
  std::ranges::fill(amounts, 0);
}

void FillWorker::add_to_table(std::size_t index, double amount) {
  if (amount == 0) return;
  if (table_is_shared_) {
    // Relaxed: the table is read only after the workers have joined.
    std::atomic_ref(table_[index]).fetch_add(amount, std::memory_order_relaxed);
  } else {
    table_[index] += amount;
  }
}

void FillWorker::finish() {
  table_ = fill_.table;
  table_is_shared_ = false;
  flush();
  move_to_table(std::span(own_table_), 0);
}

}  // namespace yoke::detail
