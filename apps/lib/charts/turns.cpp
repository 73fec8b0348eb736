#include "charts/turns.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace yoke::charts {

RunningOrder::RunningOrder(std::size_t rivals)
    : followers_(rivals, std::vector<unsigned>(rivals)), last_(rivals - 1) {}

std::vector<std::size_t> RunningOrder::next_round() {
  std::vector<std::size_t> all(followers_.size());
  std::iota(all.begin(), all.end(), 0);
  return next_round(std::move(all));
}

std::vector<std::size_t> RunningOrder::next_round(std::vector<std::size_t> waiting) {
  std::vector<std::size_t> round;
  while (!waiting.empty()) {
    std::vector<unsigned>& times_next = followers_[last_];
    const auto next = std::ranges::min_element(waiting, {}, [&](std::size_t rival) {
      return std::pair{rival == last_, times_next[rival]};
    });
    last_ = *next;
    ++times_next[last_];
    round.push_back(last_);
    waiting.erase(next);
  }
  return round;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

}  // namespace yoke::charts
