// bfs and sssp: work that makes more work. A round expands one frontier.
#include <algorithm>

#include "chai/graph.hpp"
#include "yoke/rounds.hpp"

namespace yoke::chai {
namespace {

constexpr const char* usual_graph = "input/NYR_input.dat";

struct Visit {
  YOKE_HD void operator()(std::uint32_t from, Queue<std::uint32_t> next, Tile<const Node> nodes,
                          Tile<const std::uint32_t> targets, Combined<std::uint32_t> hops) const {
    const Node node = nodes[from];
    for (std::uint32_t i = 0; i < node.edges; ++i) {
      const std::uint32_t to = targets[node.first_edge + i];
      if (hops.offer(to, static_cast<std::uint32_t>(next.round() + 1))) next.push(to);
    }
  }
};

struct Relax {
  YOKE_HD void operator()(std::uint32_t from, Queue<std::uint32_t> next, Tile<const Node> nodes,
                          Tile<const std::uint32_t> targets, Tile<const std::int32_t> weights,
                          Combined<std::int64_t> distances,
                          Combined<std::uint32_t> queued_for) const {
    const Node node = nodes[from];
    const std::int64_t distance = distances[from];
    for (std::uint32_t i = 0; i < node.edges; ++i) {
      const std::uint32_t to = targets[node.first_edge + i];
      if (distances.offer(to, distance + weights[node.first_edge + i]) &&
          queued_for.offer(to, static_cast<std::uint32_t>(next.round() + 1))) {
        next.push(to);
      }
    }
  }
};

class Search final : public plugin::Instance {
  static constexpr std::uint32_t never = std::numeric_limits<std::uint32_t>::max();

 public:
  Search(Setting& setting, bool weighted)
      : weighted_(weighted),
        graph_(load_graph(setting)),
        rounds_(setting.allocate<std::uint32_t>(graph_.nodes.size())),
        distances_(setting.allocate<std::int64_t>(weighted ? rounds_.size() : 0)),
        serial_(as_chai_writes(serial_distances(graph_, weighted, setting))),
        search_(make_search({.name = weighted ? "sssp" : "bfs",
                             .gpu_from = setting.as_in_chai(setting.flags.whole("-l"))})) {
    if (setting.flags.has("--edges") ? setting.flags.has("-c")
                                     : setting.has_expected(usual_graph)) {
      expected_path_ = setting.flags.text("-c");
      expected_ = read_distances(expected_path_, rounds_.size());
    }
  }

  WorkloadRef fresh() override {
    // Chai's time includes the graph's upload. edit() drops the GPU's copy, so this run's does too.
    static_cast<void>(graph_.nodes.edit());
    static_cast<void>(graph_.targets.edit());
    static_cast<void>(graph_.weights.edit());
    std::ranges::fill(rounds_, weighted_ ? 0 : never);
    std::ranges::fill(distances_, unreached);
    rounds_[graph_.source] = 0;
    if (weighted_) distances_[graph_.source] = 0;
    return search_;
  }

  plugin::Result result() override {
    found_.assign(distances_.begin(), distances_.end());
    if (!weighted_) {
      for (const std::uint32_t hops : rounds_) found_.push_back(hops == never ? unreached : hops);
    }
    found_ = as_chai_writes(std::move(found_));
    return {.array = found_};
  }

  std::string mismatch() override {
    result();
    std::string from_serial = plugin::difference(found_, serial_);
    if (!from_serial.empty() || expected_.empty()) return from_serial;
    const std::string from_file = plugin::difference(found_, expected_);
    return from_file.empty() ? "" : "against " + expected_path_ + ", " + from_file;
  }

 private:
  WorkloadRef make_search(const RoundsOptions& options) {
    const std::span first(&graph_.source, 1);
    const auto nodes = read_all(graph_.nodes);
    const auto targets = read_all(graph_.targets);
    if (!weighted_)
      return rounds(first, uses(nodes, targets, combine_into(rounds_, CombineRule::min)), Visit{},
                    options);
    return rounds(
        first,
        uses(nodes, targets, read_all(graph_.weights), combine_into(distances_, CombineRule::min),
             combine_into(rounds_, CombineRule::max)),
        Relax{}, options);
  }

  [[nodiscard]] std::vector<std::int64_t> as_chai_writes(std::vector<std::int64_t> values) const {
    std::ranges::replace(values, unreached, weighted_ ? 2147483647 : -2147483647);
    return values;
  }

  bool weighted_;
  Graph graph_;
  /// The round in which each node is expanded: for bfs the first, and for sssp the latest.
  std::span<std::uint32_t> rounds_;
  std::span<std::int64_t> distances_;
  std::vector<std::int64_t> serial_;
  WorkloadRef search_;
  std::string expected_path_;
  std::vector<std::int64_t> expected_;
  std::vector<std::int64_t> found_;
};

Benchmark search(const char* name, const char* summary, const char* expected, bool weighted) {
  return {name,
          summary,
          {"256", "8", "2", "1", "1"},
          Sharing::placed,
          {{"-f", "The graph", "FILE", usual_graph},
           {"-c", "The expected result", "FILE", expected},
           {"-l", "A frontier of fewer nodes stays on the CPU", "N", "128"},
           {"--edges", "Search a seeded, wide graph of so many edges instead", "N"}},
          [=](Setting& setting) { return std::make_unique<Search>(setting, weighted); }};
}

}  // namespace

Benchmark bfs() { return search("bfs", "Breadth-first search", "output/NYR_bfs_BFS.out", false); }
Benchmark sssp() { return search("sssp", "Shortest paths", "output/NYR_bfs.out", true); }

}  // namespace yoke::chai
