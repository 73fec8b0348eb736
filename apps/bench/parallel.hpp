// Loops over 0..count on all cores, in pieces of about `grain`.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace yoke::bench {

/// Calls `body(begin, end)` for each piece.
void in_parallel(std::uint64_t count, std::uint64_t grain,
                 const std::function<void(std::uint64_t, std::uint64_t)>& body);

template <class Body>
void for_each_index(std::uint64_t count, std::uint64_t grain, Body body) {
  in_parallel(count, grain, [&](std::uint64_t begin, std::uint64_t end) {
    for (std::uint64_t index = begin; index < end; ++index) body(index);
  });
}

template <class Holds>
bool for_all(std::uint64_t count, std::uint64_t grain, Holds holds) {
  std::atomic<bool> all{true};
  for_each_index(count, grain, [&](std::uint64_t index) {
    if (!holds(index)) all = false;
  });
  return all;
}

}  // namespace yoke::bench
