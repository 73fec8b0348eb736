#include <algorithm>
#include <numeric>

#include "runtime/compose/programs.hpp"

namespace yoke::test {
namespace {

struct Branch {
  std::uint32_t nodes;
  std::uint32_t fan;

  YOKE_HD void operator()(std::uint32_t node, Queue<std::uint32_t> next,
                          Combined<std::uint64_t> total, Tile<const std::uint32_t> weights,
                          Combined<std::int32_t> first_round, Combined<double> last_node) const {
    const std::uint32_t place = node % Tree::places;
    total.offer(place, weights[node % 1000]);
    first_round.offer(place, static_cast<std::int32_t>(next.round()));
    last_node.offer(place, node);
    for (std::uint64_t child = std::uint64_t{node} * fan + 1, i = 0; i < fan && child < nodes;
         ++i, ++child) {
      next.push(static_cast<std::uint32_t>(child));
    }
  }
};

struct CarrySum {
  std::uint64_t size;

  YOKE_HD void operator()(std::uint32_t at, Queue<std::uint32_t> next,
                          Combined<std::uint64_t> sums) const {
    sums.offer(at + 1, sums[at]);
    if (at + 2 < size) next.push(at + 1);
  }
};

struct Scale {
  std::uint32_t amount;

  YOKE_HD void operator()(std::uint64_t i, Tile<const std::uint32_t> from,
                          Tile<std::uint32_t> to) const {
    to[i] = 3 * from[i] + amount;
  }
};

std::int32_t round_of(std::uint32_t node, std::uint32_t fan) {
  if (fan == 1) return static_cast<std::int32_t>(node);
  return node == 0 ? 0 : 1 + round_of((node - 1) / fan, fan);
}

}  // namespace

Tree::Tree(Runtime& runtime, std::uint32_t node_count, std::uint32_t children)
    : nodes(node_count),
      fan(children),
      weights(runtime, 1000),
      total(places),
      first_round(places),
      last_node(places) {
  const std::span all = weights.edit();
  std::iota(all.begin(), all.end(), 1);
  reset();
}

WorkloadRef Tree::rounds(const RoundsOptions& options) {
  return yoke::rounds(
      std::span(&root, 1),
      uses(combine_into(total, CombineRule::sum), weights_use,
           combine_into(first_round, CombineRule::min), combine_into(last_node, CombineRule::max)),
      Branch{nodes, fan}, options);
}

void Tree::reset() {
  std::ranges::fill(total, 5);
  std::ranges::fill(first_round, 1 << 30);
  std::ranges::fill(last_node, -1);
}

bool Tree::right() const {
  std::vector<std::uint64_t> sums(places, 5);
  std::vector<std::int32_t> least(places, 1 << 30);
  std::vector<double> most(places, -1);
  for (std::uint32_t node = 0; node < nodes; ++node) {
    sums[node % places] += node % 1000 + 1;
    if (node < places) least[node] = round_of(node, fan);
    most[node % places] = node;
  }
  return total == sums && first_round == least && last_node == most;
}

std::uint64_t Tree::depth() const { return round_of(nodes - 1, fan) + 1; }

WorkloadRef running_sums(const std::uint32_t& first, std::span<std::uint64_t> sums) {
  return rounds(std::span(&first, 1), uses(combine_into(sums, CombineRule::sum)),
                CarrySum{sums.size()});
}

WorkloadRef scale(const Use<const std::uint32_t>& from, const Use<std::uint32_t>& to,
                  std::uint64_t count, std::uint32_t amount) {
  return loop(Grid(Range{0, count}), uses(from, to), Scale{amount},
              {.task_size = 32, .repeatable = true});
}

}  // namespace yoke::test
