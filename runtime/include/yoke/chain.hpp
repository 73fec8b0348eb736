// Loops that run in order, as one run. Include <yoke/algorithm.hpp>; docs/chains.md is the guide.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "yoke/runtime.hpp"

namespace yoke {

class Chain;

namespace detail {

class ChainState;
class Loop;

/// A queued loop's Fold, which is empty until the loop has run.
struct QueuedValue {
  std::shared_ptr<ChainState> chain;
  std::shared_ptr<std::vector<std::byte>> fold;

  [[nodiscard]] const std::byte* get() const;
};

QueuedValue enqueue(Chain& chain, std::shared_ptr<Loop> loop);

}  // namespace detail

/// The value of a transform_reduce in a chain. It may outlive the chain.
template <class T>
class Pending {
 public:
  explicit Pending(detail::QueuedValue value) : value_(std::move(value)) {}

  /// Runs the chain's loops so far, unless this one has run. Throws if the chain failed before it.
  [[nodiscard]] T get() const {
    T value;
    std::memcpy(static_cast<void*>(&value), value_.get(), sizeof(value));
    return value;
  }

 private:
  detail::QueuedValue value_;
};

/// Give it to for_each and transform_reduce in the runtime's place. It holds their loops back, so
/// that it can take a slab of rows through many of them. The results are those of running them one
/// by one, since whatever needs a loop's result runs it first.
///
/// One thread at a time uses a chain and the Arrays that it writes.
class Chain {
 public:
  /// The run begins here, and so does its timeout.
  explicit Chain(Runtime& runtime, const RunOptions& options = {});
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  /// Finishes it. If it failed and no exception has said so, this calls std::terminate.
  ~Chain();

  /// Runs the loops so far, and then a workload, as the next part of the chain's run.
  Report run(const WorkloadRef& workload);

  /// Runs the loops that are left, and ends the run. No more can be queued.
  Report finish();

 private:
  friend detail::QueuedValue detail::enqueue(Chain& chain, std::shared_ptr<detail::Loop> loop);
  std::shared_ptr<detail::ChainState> state_;
};

}  // namespace yoke
