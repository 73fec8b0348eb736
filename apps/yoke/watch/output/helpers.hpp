// Tells a program's calls of a clock from the helpers that it reads the clock through.
#pragma once

#include <map>
#include <set>
#include <string>

#include "watch/output/places.hpp"

namespace yoke::watch {

/// A helper is a function that reaches clocks from just one of its lines, as a `get_time()` does,
/// or is one of Python's context managers. A function with a start and a stop is none.
class Helpers {
 public:
  /// Call it for each stack that reads a clock, before `depth_of`.
  void add(const CallStack& frames);

  /// The index of the frame that is the program's call. It leaves a helper only for callers that
  /// differ, so a helper that is used from one place is that place.
  [[nodiscard]] std::size_t depth_of(const CallStack& frames) const;

 private:
  using Line = Frame::Line;

  /// A function, as called from one line. Its name alone would not do: addr2line may give one that
  /// was inlined the name of that which it is in, and a stripped program has no names.
  using Callee = std::pair<std::string, Line>;

  std::map<Callee, std::set<Line>> lines_;
  /// By the lines of the innermost frames of a stack.
  std::map<std::vector<Line>, std::set<Line>> callers_;
};

}  // namespace yoke::watch
