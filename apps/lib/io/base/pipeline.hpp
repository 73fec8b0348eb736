// Works on the pieces of a sequence in parallel, and gathers the results in order.
#pragma once

#include <cstddef>
#include <functional>

namespace yoke::io {

/// A piece passes through the three stages in one slot, which a later piece then reuses.
struct Pipeline {
  /// Fetches the next piece, and says whether more follow. One thread at a time calls it.
  std::function<bool(std::size_t slot)> fetch;
  /// Many threads call it at once.
  std::function<void(std::size_t slot)> work;
  /// One thread at a time calls it, in the order of the pieces.
  std::function<void(std::size_t slot)> gather;

  /// Enough that the other threads go on for a while if one is held up.
  static std::size_t slots(unsigned threads) { return 4 * std::size_t{threads} - 3; }

  /// Uses up to `threads`, the caller among them. Pipelines that run at once share the others.
  /// If stages throw, it throws what the earliest piece did, and gathers none after that one.
  void run(unsigned threads) const;
};

}  // namespace yoke::io
