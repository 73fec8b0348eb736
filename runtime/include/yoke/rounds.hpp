// Work that makes more work: each round's items push those of the next, until none does.
// Under nvcc it runs on the CPU and the GPU, as a loop does. docs/rounds.md is the guide.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "yoke/algorithm.hpp"

namespace yoke {

struct RoundsOptions {
  std::string name = "rounds";
  /// Items in a task. Lower it for a slow body.
  std::uint64_t task_size = 512;
  /// Under Policy::automatic, rounds of so many items or more go to the GPU and the others to the
  /// CPU, whatever they are found to cost.
  std::optional<std::uint64_t> gpu_from{};
};

namespace detail {

/// What one CPU worker has pushed.
struct OwnQueue {
  std::vector<std::byte> bytes;
  std::size_t used = 0;
};

struct RoundNumbers {
  std::uint64_t round = 0;
  /// The GPU counts its pushes on from round to round, and past the end of its queue.
  std::uint64_t pushed_before = 0;
};

/// A handle to the memory of a queue, or of its count.
template <class T>
struct QueueMemory {
  using Element = T;

  YOKE_HD QueueMemory(T* origin, const Binding& binding)
      : data(origin), size(binding.lengths[0]), is_workers_own(binding.is_workers_own) {}

  T* data;
  std::uint64_t size;
  bool is_workers_own;  ///< Then `data` is an OwnQueue.
};

/// Each round is a loop over its items. Its first uses are those, the next round's, and the count
/// of the latter. `code` gives the loop's code for one round.
WorkloadRef make_rounds(std::function<LoopCode(RoundNumbers)> code, std::size_t item_bytes,
                        std::span<const std::byte> first, std::vector<Access> uses,
                        const RoundsOptions& options);

}  // namespace detail

/// The items of the next round, in no fixed order. It grows as it must.
template <class Item>
class Queue {
 public:
  YOKE_HD Queue(detail::QueueMemory<Item> items, std::uint64_t* count, detail::RoundNumbers numbers)
      : items_(items), count_(count), numbers_(numbers) {}

  /// The round that is running, from 0.
  [[nodiscard]] YOKE_HD std::uint64_t round() const { return numbers_.round; }

  YOKE_HD void push(const Item& item) const {
#ifndef __CUDA_ARCH__
    if (items_.is_workers_own) {
      auto& own = *reinterpret_cast<detail::OwnQueue*>(items_.data);
      if (own.used == own.bytes.size()) own.bytes.resize(2 * own.used + 256 * sizeof(Item));
      std::memcpy(own.bytes.data() + own.used, &item, sizeof(Item));
      own.used += sizeof(Item);
      return;
    }
#endif
    const std::uint64_t place =
        detail::add_relaxed(*count_, std::uint64_t{1}) - numbers_.pushed_before;
    // The host sees from the count that some did not fit, and has the round run again.
    if (place < items_.size) items_.data[place] = item;
  }

 private:
  detail::QueueMemory<Item> items_;
  std::uint64_t* count_;
  detail::RoundNumbers numbers_;
};

namespace detail {

template <class Item, class Body, class Items, class... Handles>
struct RoundBody {
  Body body;
  RoundNumbers numbers;

  YOKE_HD void operator()(Range places, Items items, QueueMemory<Item> next,
                          QueueMemory<std::uint64_t> count, Handles... handles) const {
    const Queue<Item> queue(next, count.data, numbers);
    for (std::uint64_t i = places.begin; i < places.end; ++i) body(items[i], queue, handles...);
  }
};

}  // namespace detail

/// For uses(): a vector, span or Buffer that any item may change by `rule`, through a Combined.
/// Each side changes a copy of its own, and a round sees all that the rounds before it did.
template <std::ranges::borrowed_range Values>
auto combine_into(Values&& values, CombineRule rule) {
  return detail::TotalsUse<Combined, detail::ElementOf<Values>>(values, rule);
}

inline namespace YOKE_LOOP_SIDES {

/// A workload that calls `body(item, queue, ...)` for each of `first`, then for each item that
/// those calls pushed, and so on. After the Queue, the body takes a Tile for each read_all of
/// `uses` and a Combined for each combine_into. It may be called again for an item, so it must
/// change nothing else. One that holds a pointer into a Buffer is not: the run fails instead.
///
/// Keep the workload to run it again: it holds its memory on the GPU.
/// It refers to `first` and to the arrays, so change those in place.
template <std::ranges::borrowed_range First, class... Handles, class Body>
WorkloadRef rounds(First&& first, const detail::Uses<Handles...>& uses, Body body,
                   const RoundsOptions& options = {}) {
  using Item = std::ranges::range_value_t<First>;
  static_assert(std::is_trivially_copyable_v<Item> && alignof(Item) <= 16,
                "the items of yoke::rounds must be trivially copyable, and aligned to 16 at most");
  constexpr bool marked = detail::is_for_both_sides<Body>();
  static_assert(marked, "a lambda in yoke::rounds needs YOKE_HD after its captures");
  constexpr bool callable = std::is_invocable_v<const Body&, Item, Queue<Item>, Handles...>;
  static_assert(callable,
                "yoke::rounds needs a body that is not mutable and takes an item, a Queue of them, "
                "then a Tile<const T> for each read_all and a Combined<T> for each combine_into");
  std::function<detail::LoopCode(detail::RoundNumbers)> code;
  if constexpr (marked && callable) {
    code = [body = std::move(body)](detail::RoundNumbers numbers) {
      using Items = Tile<const Item>;
      return detail::erase_loop<1, detail::NoValue, Items, detail::QueueMemory<Item>,
                                detail::QueueMemory<std::uint64_t>, Handles...>(
          detail::NoValue{}, detail::RoundBody<Item, Body, Items, Handles...>{body, numbers});
    };
  }
  return detail::make_rounds(std::move(code), sizeof(Item), std::as_bytes(std::span(first)),
                             uses.list, options);
}

}  // namespace YOKE_LOOP_SIDES
}  // namespace yoke
