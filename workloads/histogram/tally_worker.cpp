#include "histogram/tally_worker.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "word.hpp"

namespace yoke::detail {
namespace {

constexpr std::size_t most_window_slots = 1 << 20;
// Copies keep an addition from waiting for the one before it, but they must share the cache.
constexpr std::size_t window_copies = 4;
constexpr std::size_t sums_in_cache = 4200;
// Emptying a SlotCounts takes about as long as scattering this many samples for each slot.
constexpr std::uint64_t least_run_per_slot = 16;
constexpr std::uint32_t most_counter_slots = 1 << 17;
constexpr std::size_t plane_bytes = 2 * ByteCounter::batch_size;

void fetch_ahead(const std::byte* data, std::size_t bytes) { Prefetcher(data).fetch(bytes); }

}  // namespace

TallyWorker::TallyWorker(Tally& tally, Side side) : tally_(tally), groups_(tally.group_map()) {
  if (side == Side::gpu) apart_.resize(tally.table.size());
  const Slots* const slots = tally.slots;
  if (slots != nullptr && slots->count() <= most_counter_slots && !tally.selection.weights &&
      !tally.selection.mask) {
    by_runs_ = groups_.run >= least_run_per_slot * slots->count();
    if (by_runs_ ||
        (groups_.run == 1 && groups_.ends == nullptr && groups_.count <= most_channels)) {
      counters_.reserve(most_channels);
      while (counters_.size() < (by_runs_ ? 1 : groups_.count)) counters_.emplace_back(*slots);
      return;
    }
  }
  if (tally.table.size() <= most_window_slots) {
    window_size_ = tally.table.size();
  } else if (tally.row_size <= std::min<std::uint64_t>(most_window_slots, groups_.run)) {
    by_runs_ = true;
    window_size_ = tally.row_size;
  }
  if (!by_runs_ && window_size_ * window_copies <= sums_in_cache) copies_ = window_copies;
  window_.resize(window_size_ * copies_);
}

void TallyWorker::add(Stretch rest) {
  if (counters_.size() > 1) return count_channels(rest);
  while (rest.size != 0) {
    const GroupCursor cursor(groups_, rest.first);
    if (by_runs_) turn_to(cursor.group());
    Stretch run = tally_.layout.take(rest, by_runs_ ? cursor.left() : rest.size);
    while (run.size != 0) {
      if (counters_.empty()) {
        scatter(tally_.layout.take(run, places_.size()));
        continue;
      }
      const Stretch part = tally_.layout.take(run, 1 << 24);
      counters_.front().count({part.samples, std::size_t{part.size} * tally_.layout.sample_bytes},
                              {0, tally_.slots->count()});
    }
  }
}

void TallyWorker::turn_to(std::uint32_t group) {
  if (group == group_) return;
  flush();
  group_ = group;
}

void TallyWorker::count_channels(Stretch rest) {
  const std::size_t size = tally_.layout.sample_bytes;
  const std::size_t channels = counters_.size();
  scratch_.resize(channels * plane_bytes / sizeof(std::uint64_t));
  auto* const planes = reinterpret_cast<std::byte*>(scratch_.data());
  while (rest.size != 0) {
    const Stretch part = tally_.layout.take(rest, channels * plane_bytes / size);
    split_channels({part.samples, part.size * size}, size, channels, planes, plane_bytes);
    for (std::size_t plane = 0; plane < std::min<std::size_t>(channels, part.size); ++plane) {
      counters_[(part.first + plane) % channels].count(
          {planes + plane * plane_bytes, task_count(part.size - plane, channels) * size},
          {0, tally_.slots->count()});
    }
  }
}

void TallyWorker::scatter(const Stretch& batch) {
  const std::size_t size = batch.size;
  find_places(batch);
  find_amounts(batch);
  if (!by_runs_ && groups_.count > 1) {
    GroupCursor cursor(groups_, batch.first);
    const std::uint32_t row_size = tally_.row_size;
    for (std::size_t at = 0; at < size; ++at, cursor.advance()) {
      places_[at] += cursor.group() * row_size;
    }
  }
  if (window_.empty()) {
    for (std::size_t at = 0; at < size; ++at) __builtin_prefetch(&tally_.table[places_[at]], 1);
    for (std::size_t at = 0; at < size; ++at) spill(places_[at], amounts_[at]);
    return;
  }
  double* const sums = window_.data();
  const std::size_t stride = copies_ > 1 ? window_size_ : 0;
  std::size_t at = 0;
  for (; at + window_copies <= size; at += window_copies) {
    for (std::size_t copy = 0; copy < window_copies; ++copy) {
      sums[copy * stride + places_[at + copy]] += amounts_[at + copy];
    }
  }
  for (; at < size; ++at) sums[places_[at]] += amounts_[at];
}

void TallyWorker::find_places(const Stretch& batch) {
  const std::span places(places_.data(), batch.size);
  fetch_ahead(batch.samples, places.size() * tally_.layout.sample_bytes);
  if (tally_.slots != nullptr) {
    map_to_slots(tally_.slots->map(), batch.samples, places);
    if (tally_.places.empty()) return;
    for (std::uint32_t& place : places) place = tally_.places[place];
    return;
  }
  dispatch_word(tally_.samples.dtype, [&]<class Word>(Word bits) {
    const DigitMap map = tally_.digits;
    GroupCursor cursor(groups_, batch.first);
    for (std::size_t at = 0; at < places.size(); ++at, cursor.advance()) {
      std::memcpy(&bits, batch.samples + at * sizeof(Word), sizeof(Word));
      places[at] = map(bits, cursor.group());
    }
  });
}

void TallyWorker::find_amounts(const Stretch& batch) {
  const TallyLayout& layout = tally_.layout;
  fetch_ahead(batch.weights, std::size_t{batch.size} * layout.weight_bytes);
  fetch_ahead(batch.mask, std::size_t{batch.size} * layout.mask_bytes);
  const std::optional<View>& weights = tally_.selection.weights;
  weigh(batch, weights ? weights->dtype : DType::u8, places_.data(), tally_.row_size,
        amounts_.data());
  if (weights && tally_.slots == nullptr) {
    std::ranges::transform(amounts_, amounts_.begin(), DigitMap::checked);
  }
}

void TallyWorker::flush() {
  const std::size_t row_size = tally_.row_size;
  for (std::size_t counter = 0; counter < counters_.size(); ++counter) {
    scratch_.assign(tally_.slots->count(), 0);
    counters_[counter].move_into(scratch_);
    for (std::size_t slot = 0; slot < scratch_.size(); ++slot) {
      spill((group_ + counter) * row_size + (tally_.places.empty() ? slot : tally_.places[slot]),
            static_cast<double>(scratch_[slot]));
    }
  }
  for (std::size_t slot = 0; slot < window_size_; ++slot) {
    double sum = 0;
    for (std::size_t copy = 0; copy < copies_; ++copy) {
      sum += std::exchange(window_[copy * window_size_ + slot], 0);
    }
    spill(group_ * row_size + slot, sum);
  }
}

void TallyWorker::spill(std::size_t index, double amount) {
  if (amount == 0) return;
  if (!apart_.empty()) {
    apart_[index] += amount;
    return;
  }
  // Relaxed: the table is read only after the workers have joined.
  std::atomic_ref(tally_.table[index]).fetch_add(amount, std::memory_order_relaxed);
}

void TallyWorker::finish() {
  flush();
  for (std::size_t index = 0; index < apart_.size(); ++index) tally_.table[index] += apart_[index];
}

}  // namespace yoke::detail
