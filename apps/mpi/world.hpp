// The ranks of the job. An MPI call that fails ends the job, as is its default.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/run/reply.hpp"
#include "yoke/detail/packet.hpp"

namespace yoke::mpi {

using detail::pack;
using detail::unpack;

/// Use it only on the thread that made it.
class World {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  [[nodiscard]] unsigned rank() const { return rank_; }
  [[nodiscard]] unsigned size() const { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }
  [[nodiscard]] const std::string& host() const { return host_; }

  // Every rank must make the calls of this group, in the same order.

  /// Each rank's bytes, in the order of the ranks.
  [[nodiscard]] std::vector<std::string> exchange(const std::string& own) const;
  /// Merges what the ranks hold, and leaves the whole with the root, or with all. `give` turns what
  /// this rank holds into bytes and forgets it, and `take` merges such bytes in. If either throws,
  /// the job ends.
  void merge(const std::function<std::string()>& give,
             const std::function<void(std::string_view)>& take, bool for_all) const;
  /// Runs `step`, and waits for the others. If it throws on any rank, this throws on them all.
  /// A step may call `together` itself, as its first call that involves the other ranks.
  void together(const std::function<void()>& step);
  /// Throws InvalidArgument on all ranks unless each has the bytes that the root has.
  void require_same(const std::string& own, const std::string& complaint);

  /// Whether `together` has thrown, so that all ranks know to end.
  [[nodiscard]] bool failed_together() const { return failed_together_; }
  /// Ends the job, for a failure of which the others cannot be told.
  [[noreturn]] void abort(const std::string& cause, int status = cli::exit_failed) const;

 private:
  [[nodiscard]] std::string blame(const std::string& cause) const;

  unsigned rank_ = 0;
  unsigned size_ = 1;
  std::string host_;
  bool failed_together_ = false;
};

/// Sleeps between polls. MPI's own waits spin, on a core that workers could use.
void nap_until(const std::function<bool()>& ready);

}  // namespace yoke::mpi
