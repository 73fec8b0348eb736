// The ranks of the job. An MPI call that fails ends the job, as is its default.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace yoke::mpi {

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
  /// The same, on the root alone.
  [[nodiscard]] std::vector<std::string> gather(const std::string& own) const;
  /// Leaves the sums over all ranks on the root.
  void add_up(std::span<std::uint64_t> counts) const;
  /// Runs `step`, and waits for the others. If it throws on any rank, this throws on them all.
  void together(const std::function<void()>& step);

  /// Whether `together` has thrown, so that all ranks know to end.
  [[nodiscard]] bool failed_together() const { return failed_together_; }
  /// Ends the job, for a failure of which the others cannot be told.
  [[noreturn]] void abort(const std::string& cause) const;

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
