// The bodies that the tests of rounds and pipelines run, which need nvcc.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "yoke/pipeline.hpp"
#include "yoke/rounds.hpp"

namespace yoke::test {

/// Node n has the children n * fan + 1 to n * fan + fan, as far as there are nodes. A node puts its
/// weight, its round and its number into the place n % places.
struct Tree {
  static constexpr std::uint32_t places = 61;

  Tree(Runtime& runtime, std::uint32_t node_count, std::uint32_t children);
  WorkloadRef rounds(const RoundsOptions& options = {.task_size = 64});
  void reset();
  /// Against a plain loop over the nodes.
  [[nodiscard]] bool right() const;
  [[nodiscard]] std::uint64_t depth() const;

  std::uint32_t root = 0;
  std::uint32_t nodes;
  std::uint32_t fan;
  Array<std::uint32_t> weights;
  Use<const std::uint32_t> weights_use = read_all(weights);
  std::vector<std::uint64_t> total;
  std::vector<std::int32_t> first_round;
  std::vector<double> last_node;
};

/// Round n adds sums[n] to sums[n + 1], from the item `first` on.
WorkloadRef running_sums(const std::uint32_t& first, std::span<std::uint64_t> sums);

/// `to` becomes 3 * `from` + `amount`, in the first `count` elements.
WorkloadRef scale(const Use<const std::uint32_t>& from, const Use<std::uint32_t>& to,
                  std::uint64_t count, std::uint32_t amount);

}  // namespace yoke::test
