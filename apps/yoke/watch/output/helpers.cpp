#include "watch/output/helpers.hpp"

namespace yoke::watch {
namespace {

/// More would cost memory for each stack, and no clock is wrapped so often.
constexpr std::size_t most_helpers = 4;

}  // namespace

void Helpers::add(const CallStack& frames) {
  std::vector<Line> inner;
  for (std::size_t depth = 1; depth < std::min(frames.size(), 1 + most_helpers); ++depth) {
    const Frame& callee = frames[depth - 1];
    lines_[{callee.function, frames[depth].place()}].insert(callee.place());
    inner.push_back(callee.place());
    callers_[inner].insert(frames[depth].place());
  }
}

std::size_t Helpers::depth_of(const CallStack& frames) const {
  std::size_t found = 0;
  std::vector<Line> inner;
  for (std::size_t depth = 1; depth < std::min(frames.size(), 1 + most_helpers); ++depth) {
    const Frame& callee = frames[depth - 1];
    if (!callee.context_manager && lines_.at({callee.function, frames[depth].place()}).size() > 1)
      break;
    inner.push_back(callee.place());
    if (callers_.at(inner).size() > 1) found = depth;
  }
  return found;
}

}  // namespace yoke::watch
