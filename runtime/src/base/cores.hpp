// The cores that a runtime's threads may use.
#pragma once

#include <filesystem>
#include <optional>

namespace yoke::detail {

/// Those that the process may run on, or fewer if its cgroup has a quota for fewer.
unsigned usable_cores();

/// Under OMP_PROC_BIND, OpenMP ties the main thread to one of its places, and new threads inherit
/// that. This is whether it has.
bool bound_by_openmp();
/// If so, lets this thread run on any of the places.
void leave_openmp_binding();

/// A thread with a short time slice gets a busy core as soon as it wakes, and not at the end of the
/// other thread's slice. It gets no more time in all. Linux before 6.12 ignores the request.
void ask_for_short_time_slices();

/// The tightest CPU quota of this process's cgroups and their parents, in cores and rounded up.
/// /proc and /sys are looked for under `root`.
std::optional<unsigned> cgroup_quota(const std::filesystem::path& root);

}  // namespace yoke::detail
