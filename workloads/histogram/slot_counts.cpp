#include "histogram/slot_counts.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <limits>
#include <utility>

#include "histogram/narrowing.hpp"

namespace yoke::detail {
namespace {

// Samples become slots a batch at a time, in a loop that vectorizes; only the increments are
// scalar.
using SlotBatch = std::array<std::uint32_t, batch_samples>;

// Copies keep an increment from waiting for the one before it, but they must share the cache.
constexpr std::uint32_t most_copies = 8;
constexpr std::uint32_t counters_in_cache = 5000;

/// Takes samples a batch at a time.
class SlotReader {
 public:
  SlotReader(const Slots& slots, std::span<const std::byte> samples)
      : map_(slots.map()), size_(slots.sample_bytes()), rest_(samples), ahead_(samples.data()) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  Prefetcher& ahead() { return ahead_; }

  /// Fetches ahead for the next batch, but for the bytes of each sample that are `left` to others.
  void fetch(std::size_t left = 0) { ahead_.fetch(batch_samples * (size_ - left)); }

  std::span<std::uint32_t> take_slots() {
    const std::size_t count = std::min(batch_samples, rest_.size() / size_);
    map_to_slots(map_, rest_.data(), {batch_.data(), count});
    rest_ = rest_.subspan(count * size_);
    return {batch_.data(), count};
  }

  /// Takes a whole batch if it can by narrow_if_inside, and otherwise nothing.
  bool take_bytes([[maybe_unused]] std::uint8_t* bytes) {
#ifdef __x86_64__
    const std::size_t size = batch_samples * size_;
    if (rest_.size() >= size && narrow_if_inside(map_, rest_.data(), bytes)) {
      rest_ = rest_.subspan(size);
      return true;
    }
#endif
    return false;
  }

 private:
  const AnySlotMap& map_;
  std::size_t size_;
  std::span<const std::byte> rest_;
  Prefetcher ahead_;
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

void increment(std::span<const std::uint32_t> slots,
               const std::array<std::uint32_t*, most_copies> tables) {
  std::size_t at = 0;
  for (; at + most_copies <= slots.size(); at += most_copies) {
    for (std::size_t copy = 0; copy < most_copies; ++copy) ++tables[copy][slots[at + copy]];
  }
  for (; at < slots.size(); ++at) ++tables[0][slots[at]];
}

}  // namespace

SlotCounts::SlotCounts(const Slots& slots, ByteMethod method)
    : slots_(slots),
      method_(method),
      byte_map_(std::get_if<CellMap<std::uint8_t>>(&slots.map())),
      // Only the bit-matrix counter is enough quicker than increments to pay for the narrowing.
      as_bytes_(byte_map_ != nullptr ||
                (method == ByteMethod::bit_matrix && slots.count() <= 256 + outer_slots)),
      copies_(as_bytes_
                  ? 1
                  : std::bit_floor(std::clamp(counters_in_cache / slots.count(), 1U, most_copies))),
      recent_(std::size_t{copies_} * slots.count()) {}

void SlotCounts::count(std::span<const std::byte> samples, Range wanted) {
  if (recent_bytes_ + samples.size() > std::numeric_limits<std::uint32_t>::max()) {
    std::vector<std::uint64_t> total(slots_.count());
    move_into(total);
    earlier_ = std::move(total);
  }
  recent_bytes_ += samples.size();

  const Range all{0, slots_.count()};
  if (!as_bytes_) {
    count_in_tables(samples, wanted);
  } else if (wanted == all) {
    count_as_bytes(samples);
  } else {
    empty_byte_counter(all);
    count_as_bytes(samples);
    empty_byte_counter(wanted);
  }
}

void SlotCounts::count_in_tables(std::span<const std::byte> samples, Range wanted) {
  std::array<std::uint32_t*, most_copies> tables{};
  for (std::size_t copy = 0; copy < most_copies; ++copy)
    tables[copy] = &recent_[copy % copies_ * slots_.count()];
  for (SlotReader reader(slots_, samples); !reader.done();) {
    reader.fetch();
    std::span<std::uint32_t> slots = reader.take_slots();
    if (wanted.size() < slots_.count()) slots = keep_only(wanted, slots);
    if (!slots.empty() && all_equal(slots)) {
      recent_[slots.front()] += static_cast<std::uint32_t>(slots.size());
    } else {
      increment(slots, tables);
    }
  }
}

void SlotCounts::count_as_bytes(std::span<const std::byte> samples) {
  if (!byte_counter_) byte_counter_ = make_byte_counter(method_);
  if (byte_map_ != nullptr) {
    Prefetcher ahead(samples.data());
    return byte_counter_->add(
        {reinterpret_cast<const std::uint8_t*>(samples.data()), samples.size()}, ahead);
  }
  SlotReader reader(slots_, samples);
  static_assert(ByteCounter::batch_size % batch_samples == 0);
  alignas(64) std::array<std::uint8_t, ByteCounter::batch_size> bytes{};
  for (std::size_t filled = 0; !reader.done();) {
    reader.fetch(1);
    filled += reader.take_bytes(&bytes[filled]) ? batch_samples
                                                : narrow(reader.take_slots(), &bytes[filled]);
    if (filled == bytes.size() || reader.done()) {
      byte_counter_->add({bytes.data(), std::exchange(filled, 0)}, reader.ahead());
    }
  }
}

std::size_t SlotCounts::narrow(std::span<const std::uint32_t> slots, std::uint8_t* bytes) {
  narrow_to_bytes(slots, slots_.count(), bytes, outer_);
  return slots.size();
}

void SlotCounts::empty_byte_counter(Range wanted) {
  if (!byte_counter_) return;
  ByteCounts counts = std::exchange(byte_counter_, nullptr)->counts();
  const auto keep = [&](std::uint32_t slot, std::uint32_t count) {
    if (slot - wanted.begin < wanted.size()) recent_[slot] += count;
  };
  for (std::size_t which = 0; which < outer_slots; ++which) {
    const std::uint32_t slot = outer_of(slots_.count())[which];
    counts[byte_for(slot)] -= outer_[which];
    keep(slot, std::exchange(outer_[which], 0));
  }
  for (std::uint32_t value = 0; value < slots_.count() - outer_slots; ++value) {
    keep(byte_map_ != nullptr ? (*byte_map_)(static_cast<std::uint8_t>(value)) : value + 1,
         counts[value]);
  }
}

void SlotCounts::move_into(std::span<std::uint64_t> table) {
  empty_byte_counter({0, table.size()});
  for (std::size_t copy = 0; copy < copies_; ++copy) {
    for (std::size_t slot = 0; slot < table.size(); ++slot) {
      table[slot] += std::exchange(recent_[copy * table.size() + slot], 0);
    }
  }
  for (std::size_t slot = 0; slot < earlier_.size(); ++slot) table[slot] += earlier_[slot];
  earlier_.clear();
  recent_bytes_ = 0;
}

void count_into_shared(const Slots& slots, std::span<const std::byte> samples, Range wanted,
                       std::span<std::uint64_t> table) {
  for (SlotReader reader(slots, samples); !reader.done();) {
    reader.fetch();
    const std::span<const std::uint32_t> batch = keep_only(wanted, reader.take_slots());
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
