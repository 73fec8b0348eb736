#include "histogram/slot_counts.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <limits>
#include <utility>

#include "histogram/byte_counter.hpp"

namespace yoke::detail {
namespace {

// Samples become slots a batch at a time, in a loop that vectorizes; only the increments are
// scalar. A batch is long enough to fill the vectors, and short enough to be all one value often.
constexpr std::size_t batch_samples = 256;
using SlotBatch = std::array<std::uint32_t, batch_samples>;

// Copies keep an increment from waiting for the one before it, but they must share the cache.
constexpr std::uint32_t most_copies = 8;
constexpr std::uint32_t counters_in_cache = 5000;

constexpr std::uint64_t piece_bytes = 1 << 30;

template <class Map>
void map_samples(Map map, const std::byte* bytes, std::size_t count,
                 std::uint32_t* __restrict slots) {
  const auto* samples = reinterpret_cast<const Map::Sample*>(bytes);
  if constexpr (requires { map.guess_holds; }) {
    if (map.guess_holds) {
      for (std::size_t i = 0; i < count; ++i) slots[i] = map.by_guess(samples[i]);
      return;
    }
  }
  for (std::size_t i = 0; i < count; ++i) slots[i] = map(samples[i]);
}

/// Turns samples into batches of slots.
class SlotReader {
 public:
  SlotReader(const Slots& slots, std::span<const std::byte> samples, Isa isa)
      : map_(slots.map()), rest_(samples), isa_(isa) {}

  /// Empty at the end.
  std::span<std::uint32_t> next() {
    return std::visit([this](const auto& map) { return next(map); }, map_);
  }

 private:
  template <class Map>
  std::span<std::uint32_t> next(const Map& map) {
    constexpr std::size_t size = sizeof(typename Map::Sample);
    const std::size_t count = std::min(batch_samples, rest_.size() / size);
    prefetch_beyond<batch_samples * size>(rest_.data());
    run_as(isa_, [&] { map_samples(map, rest_.data(), count, batch_.data()); });
    rest_ = rest_.subspan(count * size);
    return {batch_.data(), count};
  }

  const AnySlotMap& map_;
  std::span<const std::byte> rest_;
  Isa isa_;
  alignas(64) SlotBatch batch_{};
};

std::span<std::uint32_t> keep_only(Range wanted, std::span<std::uint32_t> slots) {
  std::size_t kept = 0;
  for (const std::uint32_t slot : slots) {
    slots[kept] = slot;
    kept += slot - wanted.begin < wanted.size() ? 1 : 0;
  }
  return slots.first(kept);
}

bool all_equal(std::span<const std::uint32_t> slots) {
  return slots.front() == slots.back() && std::equal(slots.begin() + 1, slots.end(), slots.begin());
}

void increment(std::span<const std::uint32_t> slots,
               const std::array<std::uint32_t*, most_copies> tables) {
  std::size_t at = 0;
  for (; at + most_copies <= slots.size(); at += most_copies) {
    for (std::size_t copy = 0; copy < most_copies; ++copy) ++tables[copy][slots[at + copy]];
  }
  for (; at < slots.size(); ++at) ++tables[0][slots[at]];
}

}  // namespace

SlotCounts::SlotCounts(const Slots& slots, Isa isa)
    : slots_(slots),
      isa_(isa),
      copies_(std::bit_floor(std::clamp(counters_in_cache / slots.count(), 1U, most_copies))),
      stride_(slots.count()),
      recent_(std::size_t{copies_} * stride_) {}

void SlotCounts::count(std::span<const std::byte> samples, Range wanted) {
  while (!samples.empty()) {
    const std::size_t size = std::min(samples.size(), piece_bytes);
    if (samples_in_recent_ + size > std::numeric_limits<std::uint32_t>::max()) {
      std::vector<std::uint64_t> total(slots_.count());
      move_into(total);
      earlier_ = std::move(total);
    }
    samples_in_recent_ += size;  // At most one for each byte.
    count_piece(samples.first(size), wanted);
    samples = samples.subspan(size);
  }
}

void SlotCounts::count_piece(std::span<const std::byte> samples, Range wanted) {
  if (const auto* bytes = std::get_if<CellMap<std::uint8_t>>(&slots_.map())) {
    const ByteCounts counts =
        count_bytes({reinterpret_cast<const std::uint8_t*>(samples.data()), samples.size()}, isa_);
    for (std::size_t value = 0; value < counts.size(); ++value) {
      const std::uint32_t slot = (*bytes)(static_cast<std::uint8_t>(value));
      if (slot - wanted.begin < wanted.size()) recent_[slot] += counts[value];
    }
    return;
  }

  std::array<std::uint32_t*, most_copies> tables{};
  for (std::size_t copy = 0; copy < most_copies; ++copy)
    tables[copy] = &recent_[copy % copies_ * stride_];
  SlotReader reader(slots_, samples, isa_);
  for (std::span<std::uint32_t> slots = reader.next(); !slots.empty(); slots = reader.next()) {
    if (wanted.size() < slots_.count()) slots = keep_only(wanted, slots);
    if (!slots.empty() && all_equal(slots)) {
      recent_[slots.front()] += static_cast<std::uint32_t>(slots.size());
    } else {
      increment(slots, tables);
    }
  }
}

void SlotCounts::move_into(std::span<std::uint64_t> table) {
  for (std::size_t copy = 0; copy < copies_; ++copy) {
    for (std::size_t slot = 0; slot < stride_; ++slot) {
      table[slot] += std::exchange(recent_[copy * stride_ + slot], 0);
    }
  }
  for (std::size_t slot = 0; slot < earlier_.size(); ++slot) table[slot] += earlier_[slot];
  earlier_.clear();
  samples_in_recent_ = 0;
}

void count_into_shared(const Slots& slots, std::span<const std::byte> samples, Range wanted,
                       std::span<std::uint64_t> table) {
  SlotReader reader(slots, samples, best_isa());
  for (std::span<std::uint32_t> batch = reader.next(); !batch.empty(); batch = reader.next()) {
    batch = keep_only(wanted, batch);
    for (const std::uint32_t slot : batch) __builtin_prefetch(&table[slot], 1);
    // One addition for each run of equal slots, or flat data would have every worker on one line.
    for (std::size_t first = 0, end = 0; first < batch.size(); first = end) {
      while (end < batch.size() && batch[end] == batch[first]) ++end;
      // Relaxed: the table is read only after the workers have joined.
      std::atomic_ref(table[batch[first]]).fetch_add(end - first, std::memory_order_relaxed);
    }
  }
}

}  // namespace yoke::detail
