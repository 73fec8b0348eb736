#include "schedule/batch_model.hpp"

#include <algorithm>

namespace yoke::detail {

std::optional<Side> BatchModel::advise(std::uint64_t kind) {
  const std::scoped_lock lock(mutex_);
  auto& [batches, trials] = record_for(records_, kind);
  // The runs make their own trials first.
  if (batches < 2 * Estimate::kept) return std::nullopt;
  auto* next = std::ranges::find_if(trials, [](Trials& way) { return way.seconds.count() < 2; });
  if (next == trials.end()) {
    auto* const best = std::ranges::min_element(trials, {}, &Trials::expected);
    next = std::ranges::find_if(trials, [&](const Trials& way) {
      return way.is_due(way.expected() - best->expected(), best->expected());
    });
    if (next == trials.end()) return ways.at(best - trials.begin());
    next->forget();
  }
  return ways.at(next - trials.begin());
}

void BatchModel::learn(std::uint64_t kind, std::optional<Side> favoured, double seconds) {
  const std::scoped_lock lock(mutex_);
  Record& record = record_for(records_, kind);
  ++record.batches;
  for (Trials& way : record.trials) way.waited += seconds;
  record.trials.at(std::ranges::find(ways, favoured) - ways.begin()).add(seconds);
}

}  // namespace yoke::detail
