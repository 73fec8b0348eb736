#include "base/cores.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "yoke/detail/cgroup.hpp"

namespace yoke::detail {
namespace {

template <class Function>
Function* openmp_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

std::optional<cpu_set_t> find_openmp_places() {
  auto* const binding = openmp_function<int()>("omp_get_proc_bind");
  auto* const places = openmp_function<int()>("omp_get_num_places");
  auto* const count_in = openmp_function<int(int)>("omp_get_place_num_procs");
  auto* const ids_in = openmp_function<void(int, int*)>("omp_get_place_proc_ids");
  if (!binding || !places || !count_in || !ids_in || binding() == 0 || places() == 0) {
    return std::nullopt;
  }
  cpu_set_t cores{};
  for (int place = 0; place < places(); ++place) {
    std::vector<int> ids(count_in(place));
    ids_in(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cores);
  }
  return cores;
}

const std::optional<cpu_set_t>& openmp_places() {
  static const std::optional<cpu_set_t> places = find_openmp_places();
  return places;
}

unsigned count_usable_cores() {
  cpu_set_t cores = openmp_places().value_or(cpu_set_t{});
  // The call fails only with more cores than a cpu_set_t holds.
  const bool known = bound_by_openmp() || sched_getaffinity(getpid(), sizeof(cores), &cores) == 0;
  const unsigned allowed = known ? CPU_COUNT(&cores) : std::thread::hardware_concurrency();
  return std::max(1U, std::min(allowed, cgroup_quota("/").value_or(allowed)));
}

/// In cores; 0 or less if there is none, which version 2 spells "max" and version 1 "-1".
double quota_of(const std::filesystem::path& group) {
  double time = 0;
  double period = 1;
  if (!(std::ifstream(group / "cpu.max") >> time >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> time;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return period > 0 ? time / period : 0;
}

}  // namespace

unsigned usable_cores() {
  static const unsigned cores = count_usable_cores();
  return cores;
}

bool bound_by_openmp() { return openmp_places().has_value(); }

void leave_openmp_binding() {
  if (const auto& places = openmp_places()) sched_setaffinity(0, sizeof(*places), &*places);
}

void ask_for_short_time_slices() {
  thread_local bool asked = false;
  if (std::exchange(asked, true)) return;
  // The kernel's struct sched_attr, for which older C libraries have no header.
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t slice_ns, deadline_ns, period_ns;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) != 0) return;
  attributes.slice_ns = 100'000;
  if (attributes.policy == SCHED_OTHER) syscall(SYS_sched_setattr, 0, &attributes, 0);
}

std::vector<std::filesystem::path> cgroup_folders(const std::string& controller,
                                                  const std::filesystem::path& root) {
  std::vector<std::filesystem::path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  // Each line is ID:CONTROLLERS:PATH, and version 2 has no controllers there.
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    const bool is_version_1 = !controllers.empty();
    if (is_version_1 && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos)
      continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (is_version_1 ? controller : "");
    for (std::filesystem::path group = path;; group = group.parent_path()) {
      folders.push_back(mount / group.relative_path());
      if (!group.has_relative_path()) break;
    }
  }
  return folders;
}

std::optional<unsigned> cgroup_quota(const std::filesystem::path& root) {
  std::optional<unsigned> tightest;
  for (const std::filesystem::path& group : cgroup_folders("cpu", root)) {
    if (const double quota = quota_of(group); quota > 0) {
      const auto cores = static_cast<unsigned>(std::ceil(quota));
      tightest = std::min(cores, tightest.value_or(cores));
    }
  }
  return tightest;
}

}  // namespace yoke::detail
