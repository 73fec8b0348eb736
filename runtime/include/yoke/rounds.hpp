// Work that makes more work: each round's items push those of the next, until none does.
// Under nvcc it runs on the CPU and the GPU, as a loop does. docs/rounds.md is the guide.
#pragma once

#include <cstdint>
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

}  // namespace yoke

#include "yoke/detail/round_code.hpp"

namespace yoke {

/// For uses(): a vector, span or Buffer that any item may change by `rule`, through a Combined.
/// Each side changes a copy of its own, and a round sees all that the rounds before it did.
template <std::ranges::borrowed_range Values>
auto combine_into(Values&& values, CombineRule rule) {
  using T = detail::ElementOf<Values>;
  static_assert(Element<T> && sizeof(T) >= 4 && !std::is_const_v<T>,
                "yoke::combine_into needs writable floats, or integers of 32 or 64 bits");
  return detail::Combine<T>{{std::data(values), std::size(values), dtype_of<T>(), rule}};
}

inline namespace YOKE_LOOP_SIDES {

/// A workload that calls `body(item, queue, ...)` for each of `first`, then for each item that
/// those calls pushed, and so on. After the Queue, the body takes a Tile for each read_all of
/// `uses` and a Combined for each combine_into. It may be called again for an item, so it must
/// change nothing else.
///
/// Keep the workload to run it again: it holds what it has learned, and its memory on the GPU.
/// It refers to `first` and to the arrays, so change those in place.
template <std::ranges::borrowed_range First, class... Handles, class Body>
WorkloadRef rounds(First&& first, const detail::Uses<Handles...>& uses, Body body,
                   const RoundsOptions& options = {}) {
  using Item = std::ranges::range_value_t<First>;
  static_assert(std::is_trivially_copyable_v<Item> && alignof(Item) <= 16,
                "the items of yoke::rounds must be trivially copyable, and aligned to 16 at most");
  static_assert(std::is_invocable_v<const Body&, Item, Queue<Item>, Handles...>,
                "yoke::rounds needs a body that is not mutable and takes an item, a Queue of them, "
                "then a Tile<const T> for each read_all and a Combined<T> for each combine_into");
  return detail::make_rounds(
      std::make_unique<detail::RoundCodeOf<Item, Body, Handles...>>(std::move(body)), sizeof(Item),
      std::as_bytes(std::span(first)), uses.list, options);
}

}  // namespace YOKE_LOOP_SIDES
}  // namespace yoke
