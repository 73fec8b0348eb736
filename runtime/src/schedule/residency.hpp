// Whether a job under Policy::automatic runs where its Arrays are cached, or from host memory.
// Pure logic: byte counts and times are passed in.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "schedule/advisor.hpp"

namespace yoke::detail {

/// The bytes that a job would have to move or pin first. To cache or pin an Array is an investment,
/// so those bytes are divided by the runs that are expected to profit.
struct MovingCosts {
  double to_cache = 0;
  double to_pin = 0;
  double to_host = 0;  ///< If the job runs from host memory instead.
};

/// How many runs an Array is expected to serve unchanged, once `runs` have used it that way.
inline double expected_runs(std::uint64_t runs) { return 1 + 8 * static_cast<double>(runs); }

class ResidencyModel {
 public:
  bool prefers_cache(const Plan& plan, const MovingCosts& costs);
  /// Of a run that moved `moved_bytes` only to get its Arrays to that side.
  void learn(const Plan& plan, bool cached, double seconds, std::uint64_t moved_bytes);

 private:
  struct Record {
    // Seconds for one task; 0 is unknown.
    double from_host = 0;
    double cached = 0;
    bool kernels_loaded = false;
    /// The time spent on the present choice since the other was last measured.
    double unchallenged = 0;
    bool last_cached = false;
  };

  std::mutex mutex_;
  std::map<JobKind, Record> records_;
};

}  // namespace yoke::detail
