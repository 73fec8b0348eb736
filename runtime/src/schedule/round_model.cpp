#include "schedule/round_model.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "schedule/guess.hpp"

namespace yoke::detail {
namespace {

Side other(Side side) { return side == Side::cpu ? Side::gpu : Side::cpu; }

double items_in_turn(const RoundProspect& round, Side side) {
  return static_cast<double>(round.items) / (side == Side::cpu ? round.workers : 1);
}

}  // namespace

// A size that a side has not run gets the benefit of the doubt.
double RoundModel::forecast(const RoundProspect& round, Side side) const {
  const Estimate& item =
      item_seconds_.at(std::bit_width(round.items)).at(static_cast<std::size_t>(side));
  if (item.count() != 0) return items_in_turn(round, side) * item.usual();
  const double work = items_in_turn(round, side) * quickest_cpu_item_;
  // The GPU has a launch to make, and a count to send back.
  return side == Side::cpu
             ? work
             : 2 * guess::launch_seconds + work * guess::core_bytes / guess::gpu_bytes;
}

Side RoundModel::choose(const RoundProspect& round) {
  if (std::exchange(losing_, round.side) != round.side) lost_ = 0;
  lost_ = std::max(0.0, lost_ + forecast(round, round.side) - forecast(round, other(round.side)));
  const double there_and_back =
      2 * move_.usual(guess::launch_seconds + round.state_bytes / guess::link_bytes);
  const double once = (round.cold ? guess::start_seconds : 0) +
                      (kernel_loaded_ ? 0 : guess::kernel_load_seconds) +
                      round.to_cache * (1 / guess::link_bytes + 1 / guess::pinning_bytes);
  return lost_ > there_and_back + once ? other(round.side) : round.side;
}

void RoundModel::learn(const RoundProspect& round, Side side, double seconds) {
  // A round that loaded something says little of the next.
  if (side == Side::gpu && !std::exchange(kernel_loaded_, true)) return;
  const double item = seconds / items_in_turn(round, side);
  item_seconds_.at(std::bit_width(round.items)).at(static_cast<std::size_t>(side)).add(item);
  if (side == Side::cpu && (quickest_cpu_item_ == 0 || item < quickest_cpu_item_))
    quickest_cpu_item_ = item;
}

}  // namespace yoke::detail
