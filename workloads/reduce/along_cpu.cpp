// The CPU's loops for a reduction along an axis, which the compiler vectorizes.
#include <algorithm>
#include <array>
#include <cstring>

#include "prefetch.hpp"
#include "reduce/along.hpp"
#include "reduce/cpu.hpp"
#include "simd.hpp"

#define HWY_TARGET_INCLUDE "reduce/along_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace yoke::detail::HWY_NAMESPACE {
namespace {

/// The lanes of so many columns stay in the first-level cache.
constexpr std::size_t columns_at_once = 1024;
/// The hardware does not fetch ahead from one short stretch to the next.
constexpr std::uint64_t rows_ahead = 4;
/// So many elements are added to a lane before it is stored.
constexpr std::size_t depth = 4;
constexpr std::size_t telling_truths = 32;
/// A row of so many bytes repays the set-up of a whole array's loops.
constexpr std::size_t long_row_bytes = 2048;

template <class Rule>
class TaskReducer {
 public:
  TaskReducer(const AlongReduction& job, Rule rule, const Claim& claim,
              AlongReduction::State& state)
      : job_(job),
        rule_(rule),
        memory_(claim.data<const std::byte>(0)),
        results_(job.writes_results() ? claim.data<void>(1) : nullptr),
        map_(job.values),
        state_(state) {}

  void reduce(Range totals) {
    const AlongLayout& layout = job_.layout;
    const std::uint64_t inner = layout.inner;
    if constexpr (std::is_same_v<Rule, ExtremeRule<std::uint8_t>>) {
      if (map_.code.encoding == Encoding::truth && inner == 1 &&
          layout.length >= 4 * telling_truths)
        return reduce_truths(totals);
    }
    if (totals.size() >= inner && inner <= columns_at_once) {
      return reduce_slabs({totals.begin / inner, totals.end / inner});
    }
    for (std::uint64_t at = totals.begin; at < totals.end;) {
      const auto [first, rows] = layout.slab(at / inner);
      const std::size_t width = std::min({columns_at_once, inner - at % inner, totals.end - at});
      std::fill_n(lanes_.begin(), layout.lanes * width, Total{});
      std::uint64_t row = add_deep(first + at % inner, rows, width);
      for (std::uint64_t from = first + at % inner + row * inner; row < rows;
           ++row, from += inner) {
        if (row + rows_ahead < rows)
          prefetch({from + rows_ahead * inner, from + rows_ahead * inner + width});
        add(&lanes_[(row & (layout.lanes - 1)) * width], elements({from, from + width}), width);
      }
      join_lanes(width);
      emit(std::exchange(at, at + width), width);
    }
  }

 private:
  using Word = Rule::Word;
  using Total = Rule::Total;

  /// A min is settled by the first false, and a max by the first true.
  void reduce_truths(Range slabs) {
    const Total settled = rule_.lift(job_.kind.op == ReduceOp::max ? 1 : 0);
    for (std::uint64_t slab = slabs.begin; slab < slabs.end; ++slab) {
      const auto [first, rows] = job_.layout.slab(slab);
      Total total{};
      for (std::size_t at = 0, count = 0; at < rows && total != settled; at += count) {
        count = at == 0 ? std::min<std::size_t>(rows, telling_truths) : rows - at;
        total = Rule::join(total, total_of(elements({first + at, first + at + count}), count));
      }
      lanes_[0] = total;
      emit(slab, 1);
    }
  }

  /// Whole slabs lie one after another.
  void reduce_slabs(Range slabs) {
    const AlongLayout& layout = job_.layout;
    const std::size_t inner = layout.inner;
    const auto elements_of = [&](Range some) {
      return elements({layout.slab(some.begin).first, layout.slab(some.end).first});
    };
    if (layout.lanes == 1 && layout.narrow) return reduce_short_slabs(slabs, elements_of(slabs));
    // Slabs that are packed each by itself are read where they lie.
    const bool lie_apart = map_.plain_step(memory_, 1, layout.length * inner) == sizeof(Word) &&
                           !job_.values.is_packed();
    const std::byte* from = lie_apart ? nullptr : elements_of(slabs);
    for (std::uint64_t slab = slabs.begin; slab < slabs.end; ++slab) {
      if (lie_apart) from = memory_ + map_.offset_of(layout.slab(slab).first);
      const std::size_t size = layout.slab(slab).rows * inner;
      reduce_slab(from, size);
      from += size * sizeof(Word);
      emit(slab * inner, inner);
    }
  }

  /// Leaves its totals in the first lane. Only a sum of floats has an order to keep.
  void reduce_slab(const std::byte* from, std::size_t size) {
    const bool is_row = job_.layout.inner == 1;
    if constexpr (!std::is_same_v<Total, double>) {
      if (is_row && size * sizeof(Word) >= long_row_bytes) {
        lanes_[0] = total_of_long_row({from, size * sizeof(Word)});
        return;
      }
    }
    if (is_row && std::is_integral_v<Total>) {
      lanes_[0] = total_of(from, size);
    } else {
      add_by_lanes(from, size);
    }
  }

  /// Where the order does not matter, the compiler keeps lanes of its own in registers.
  [[nodiscard]] Total total_of(const std::byte* from, std::size_t count) const {
    Total total{};
    for (std::size_t at = 0; at < count; ++at) total = Rule::join(total, lift(from, at));
    return total;
  }

  [[nodiscard]] Total total_of_long_row(std::span<const std::byte> row) const {
    if constexpr (std::is_same_v<Rule, ExtremeRule<Word>>) {
      const KeyBounds bounds = bound_keys(row, job_.kind.values);
      const auto lift_key = [&](std::uint64_t key) {
        return rule_.lift(rule_.code.bits_of(static_cast<Word>(key)));
      };
      return Rule::join(lift_key(~bounds.not_least), lift_key(bounds.greatest));
    } else if constexpr (std::is_same_v<Total, KeySum>) {
      return sum_keys(row, job_.kind.values);
    } else {
      return sum_keys(row, job_.kind.values).low;
    }
  }

  /// For one slab, in which a row of all the lanes is one stretch.
  void add_by_lanes(const std::byte* from, std::size_t size) {
    const std::size_t width = job_.layout.lanes * job_.layout.inner;
    std::fill_n(lanes_.begin(), width, Total{});
    std::size_t at = 0;
    for (; at + depth * width <= size; at += depth * width)
      add_several(lanes_.data(), from + at * sizeof(Word), width, width * sizeof(Word));
    for (; at < size; at += width)
      add(lanes_.data(), from + at * sizeof(Word), std::min(width, size - at));
    join_lanes(job_.layout.inner);
  }

  void reduce_short_slabs(Range slabs, const std::byte* from) {
    const std::size_t inner = job_.layout.inner;
    const std::size_t size = job_.layout.length * inner;
    for (std::uint64_t slab = slabs.begin; slab < slabs.end;) {
      const std::size_t count = std::min(slabs.end - slab, columns_at_once / inner) * inner;
      for (std::size_t column = 0; column < inner; ++column) {
        const std::byte* first = from;
        for (std::size_t at = column; at < count; at += inner, first += size * sizeof(Word)) {
          Total total{};
          for (std::size_t index = column; index < size; index += inner) {
            total = Rule::join(total, lift(first, index));
          }
          lanes_[at] = total;
        }
      }
      emit(slab * inner, count);
      from += count / inner * size * sizeof(Word);
      slab += count / inner;
    }
  }

  void prefetch(Range wanted) const {
    const std::byte* const first =
        memory_ +
        (job_.values.is_packed() ? wanted.begin * sizeof(Word) : map_.offset_of(wanted.begin));
    const std::int64_t step = map_.axes[map_.rank - 1].step;
    if (step <= 0 || step > static_cast<std::int64_t>(line_bytes)) return;
    for (std::size_t at = 0; at < wanted.size() * step; at += line_bytes)
      __builtin_prefetch(first + at);
  }

  /// Adds most rows of packed values, several to a lane at a time, and says how many. Memory
  /// delivers more from several rows at once.
  std::uint64_t add_deep(std::uint64_t first, std::uint64_t rows, std::size_t width) {
    const std::size_t lanes = job_.layout.lanes;
    const std::size_t pitch = job_.layout.inner * sizeof(Word);
    const std::uint64_t whole = job_.values.is_packed() ? rows - rows % (depth * lanes) : 0;
    for (std::uint64_t block = 0; block < whole; block += depth * lanes) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const std::byte* const from = memory_ + first * sizeof(Word) + (block + lane) * pitch;
        add_several(&lanes_[lane * width], from, width, lanes * pitch);
      }
    }
    return whole;
  }

  const std::byte* elements(Range wanted) {
    if (job_.values.is_packed()) return memory_ + wanted.begin * sizeof(Word);
    state_.packed.resize(std::max(state_.packed.size(), wanted.size() * sizeof(Word) / 8 + 1));
    auto* const packed = reinterpret_cast<std::byte*>(state_.packed.data());
    map_.read(memory_, wanted, packed);
    return packed;
  }

  [[nodiscard]] Total lift(const std::byte* from, std::size_t index) const {
    Word word;
    std::memcpy(&word, from + index * sizeof(Word), sizeof(Word));
    return rule_.lift(word);
  }

  void add(Total* __restrict to, const std::byte* from, std::size_t count) const {
    for (std::size_t at = 0; at < count; ++at) to[at] = Rule::join(to[at], lift(from, at));
  }

  /// The same for `depth` stretches that start `apart` bytes from one another.
  void add_several(Total* __restrict to, const std::byte* from, std::size_t count,
                   std::size_t apart) const {
    for (std::size_t at = 0; at < count; ++at) {
      Total total = to[at];
      for (std::size_t deep = 0; deep < depth; ++deep)
        total = Rule::join(total, lift(from + deep * apart, at));
      to[at] = total;
    }
  }

  void join_lanes(std::size_t width) {
    for (std::size_t half = job_.layout.lanes / 2; half != 0; half /= 2) {
      Total* const __restrict low = lanes_.data();
      const Total* const __restrict high = low + half * width;
      for (std::size_t at = 0; at < half * width; ++at) low[at] = Rule::join(low[at], high[at]);
    }
  }

  void emit(std::uint64_t first, std::size_t count) {
    if (results_ == nullptr) {
      const auto* const bytes = reinterpret_cast<const std::byte*>(lanes_.data());
      state_.totals.insert(state_.totals.end(), bytes, bytes + count * sizeof(Total));
      return;
    }
    const Rule rule = rule_;
    void* const results = results_;
    bool fit = true;
    for (std::size_t at = 0; at < count; ++at) fit &= rule.store(lanes_[at], results, first + at);
    state_.overflowed |= !fit;
  }

  const AlongReduction& job_;
  Rule rule_;
  const std::byte* memory_;
  void* results_;
  ElementMap map_;
  AlongReduction::State& state_;
  std::array<Total, most_wide_lanes * columns_at_once> lanes_;
};

void reduce_one(const AlongReduction& job, std::uint64_t task, const Claim& claim,
                AlongReduction::State& state) {
  with_rule(job.kind, [&](auto rule) {
    TaskReducer(job, rule, claim, state).reduce(job.layout.totals_of({task, task + 1}));
  });
}

}  // namespace
}  // namespace yoke::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

void reduce_task(const AlongReduction& job, std::uint64_t task, const Claim& claim,
                 AlongReduction::State& state) {
  YOKE_WIDEST(reduce_one)(job, task, claim, state);
}

}  // namespace yoke::detail
#endif
