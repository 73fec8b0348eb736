#include "mpi/resources.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <numeric>
#include <string_view>

#include "mpi/packet.hpp"

namespace yoke::mpi {
namespace {

/// This rank's part of `offered`, which the ranks of its host that give the same `key` divide.
/// Where they outnumber it, several get the same one.
std::vector<int> own_part(const World& world, const std::vector<int>& offered,
                          const std::string& key) {
  const std::vector<std::string> keys = world.exchange(pack(world.host(), key));
  if (offered.empty()) return {};
  const std::string& own = keys[world.rank()];
  const std::ptrdiff_t place = std::count(keys.begin(), keys.begin() + world.rank(), own);
  const std::ptrdiff_t peers = std::ranges::count(keys, own);
  const std::ptrdiff_t first = place * std::ssize(offered) / peers;
  const std::ptrdiff_t end = std::max(first + 1, (place + 1) * std::ssize(offered) / peers);
  return {offered.begin() + first, offered.begin() + end};
}

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value != nullptr ? value : "";
}

// Unasked, Open MPI 4 binds a rank to a single core or socket, which suits a program with no
// threads. A binding that the user chose, by an option or by a wrapper such as taskset, stands.
bool bound_by_default() {
  constexpr std::array choices{
      "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_list",
      "OMPI_MCA_hwloc_base_cpu_set",        "OMPI_MCA_orte_rankfile",
      "OMPI_MCA_rmaps_base_cpus_per_proc",  "OMPI_MCA_rmaps_base_cpus_per_rank",
      "OMPI_MCA_rmaps_base_mapping_policy", "OMPI_MCA_rmaps_rank_file_path"};
  return variable("OMPI_MCA_orte_bound_at_launch") == "1" &&
         variable("OMPI_COMMAND") == program_invocation_short_name &&
         std::ranges::all_of(choices, [](const char* name) { return variable(name).empty(); });
}

}  // namespace

void bind_to_own_cores(const World& world) {
  // Where a call fails, as it does past 1024 cores, the rank keeps the binding that it came with.
  cpu_set_t mask{};
  sched_getaffinity(bound_by_default() ? getppid() : 0, sizeof mask, &mask);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores.push_back(core);
  }
  cpu_set_t own{};
  for (const int core : own_part(world, cores, pack(mask))) CPU_SET(core, &own);
  sched_setaffinity(0, sizeof own, &own);
}

Devices own_devices(const World& world, const Devices& asked) {
  const bool wants_none = asked.cuda_ids && asked.cuda_ids->empty();
  const std::vector<std::string> visible = wants_none ? std::vector<std::string>{} : visible_gpus();
  std::vector<int> all(visible.size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<int> offered = asked.cuda_ids.value_or(all);
  std::string key;
  for (const int id : offered) key += pack(id < std::ssize(visible) ? visible[id] : "");
  const std::vector<int> own = own_part(world, offered, key);
  return own.empty() ? asked : Devices::cuda(own);
}

}  // namespace yoke::mpi
