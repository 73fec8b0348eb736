// Keeps one GPU's channel full of leases, and books those that come back.
#pragma once

#include <functional>
#include <optional>

#include "run/channel.hpp"
#include "run/run_state.hpp"
#include "transfer/staging.hpp"

namespace yoke::detail {

class LeaseLoop {
 public:
  /// `number` is the GPU's place among those of this run.
  LeaseLoop(const RunState& run, Gpu& gpu, unsigned number)
      : run_(run), gpu_(gpu), number_(number), lane_{Side::gpu, gpu.index()} {}

  /// Lets leases be claimed, by run() or by the workers that stage them.
  void open(const Placement& placement, LeaseLimits limits);
  /// None is claimed after this returns.
  void close() { staging_.close(); }
  [[nodiscard]] std::size_t staging_slots() const { return staging_.slots(); }

  /// Returns when the GPU has done its share, or the stop signal is raised. Calls `check` in each
  /// round.
  void run(Channel& channel, const std::function<void()>& check);

  /// For a CPU worker: claims a lease on the GPU's behalf and stages it. False if it could not.
  bool stage(Lane worker);

 private:
  // Each says whether it did anything.
  bool take_back(Channel& channel);
  bool top_up(Channel& channel);
  std::optional<PendingLease> next_lease();
  [[nodiscard]] bool is_resident(const PendingLease& lease) const;

  const RunState& run_;
  Gpu& gpu_;
  unsigned number_;
  Lane lane_;
  Staging staging_;
  LeaseLimits limits_;
  Range unsent_;  ///< The rest of a claim, in a job that slides.
  OperandSet staged_;
  bool shares_a_core_ = false;
  unsigned resident_in_flight_ = 0;
};

}  // namespace yoke::detail
