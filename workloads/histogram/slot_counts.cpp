#include "histogram/slot_counts.hpp"

#include <algorithm>
#include <bit>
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
  SlotReader(const BinAxis& axis, std::span<const std::byte> samples)
      : map_(axis.map()), size_(axis.sample_bytes()), rest_(samples), ahead_(samples.data()) {}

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

void increment(std::span<const std::uint32_t> slots,
               const std::array<std::uint32_t*, most_copies> tables) {
  std::size_t at = 0;
  for (; at + most_copies <= slots.size(); at += most_copies) {
    for (std::size_t copy = 0; copy < most_copies; ++copy) ++tables[copy][slots[at + copy]];
  }
  for (; at < slots.size(); ++at) ++tables[0][slots[at]];
}

}  // namespace

SlotCounts::SlotCounts(const BinAxis& axis, ByteMethod method)
    : axis_(axis),
      method_(method),
      byte_map_(std::get_if<CellMap<std::uint8_t>>(&axis.map())),
      // Only the bit-matrix counter is enough quicker than increments to pay for the narrowing.
      as_bytes_(byte_map_ != nullptr ||
                (method == ByteMethod::bit_matrix && axis.slots() <= 256 + outer_slots)),
      copies_(as_bytes_
                  ? 1
                  : std::bit_floor(std::clamp(counters_in_cache / axis.slots(), 1U, most_copies))),
      counts_(std::size_t{copies_} * axis.slots()) {}

void SlotCounts::count(std::span<const std::byte> samples, Range wanted) {
  is_scattered_ = true;
  as_bytes_ ? count_as_bytes(samples) : count_in_tables(samples, wanted);
}

void SlotCounts::count_in_tables(std::span<const std::byte> samples, Range wanted) {
  std::array<std::uint32_t*, most_copies> tables{};
  for (std::size_t copy = 0; copy < most_copies; ++copy)
    tables[copy] = &counts_[copy % copies_ * axis_.slots()];
  for (SlotReader reader(axis_, samples); !reader.done();) {
    reader.fetch();
    std::span<std::uint32_t> slots = reader.take_slots();
    if (wanted.size() < axis_.slots()) slots = keep_only(wanted, slots);
    if (!slots.empty() && all_equal(slots)) {
      counts_[slots.front()] += static_cast<std::uint32_t>(slots.size());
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
  SlotReader reader(axis_, samples);
  static_assert(ByteCounter::batch_size % batch_samples == 0);
  alignas(64) std::array<std::uint8_t, ByteCounter::batch_size> bytes{};
  for (std::size_t filled = 0; !reader.done();) {
    reader.fetch(1);
    if (reader.take_bytes(&bytes[filled])) {
      filled += batch_samples;
    } else {
      const std::span<const std::uint32_t> slots = reader.take_slots();
      narrow_to_bytes(slots, axis_.slots(), &bytes[filled], outer_);
      filled += slots.size();
    }
    if (filled == bytes.size() || reader.done()) {
      byte_counter_->add({bytes.data(), std::exchange(filled, 0)}, reader.ahead());
    }
  }
}

void SlotCounts::gather(Range wanted) {
  if (!std::exchange(is_scattered_, false)) return;
  const std::uint32_t slots = axis_.slots();
  if (byte_counter_) {
    const auto add = [&](std::uint32_t slot, std::uint32_t count) {
      if (slot - wanted.begin < wanted.size()) counts_[slot] += count;
    };
    ByteCounts bytes = std::exchange(byte_counter_, nullptr)->counts();
    for (std::size_t which = 0; which < outer_slots; ++which) {
      const std::uint32_t slot = outer_of(slots)[which];
      bytes[byte_for(slot)] -= outer_[which];
      add(slot, std::exchange(outer_[which], 0));
    }
    for (std::uint32_t value = 0; value < slots - outer_slots; ++value) {
      const auto byte = static_cast<std::uint8_t>(value);
      add(byte_map_ != nullptr ? (*byte_map_)(byte) : value + 1, bytes[value]);
    }
  }
  for (std::size_t copy = 1; copy < copies_; ++copy) {
    for (std::size_t slot = wanted.begin; slot < wanted.end; ++slot) {
      counts_[slot] += std::exchange(counts_[copy * slots + slot], 0);
    }
  }
}

std::span<std::uint32_t> SlotCounts::totals(Range wanted) {
  gather(wanted);
  return std::span(counts_).subspan(wanted.begin, wanted.size());
}

}  // namespace yoke::detail
