#include "mpi/resources.hpp"

#include <fnmatch.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <string_view>

namespace yoke::mpi {
namespace {

/// Divides `offered` among the ranks of this host that give the same `key`, and returns this rank's
/// part. If there are more ranks than items, several ranks get the same item.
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

// Whether this rank's binding is only Open MPI's default of one core or socket, which is too narrow
// for a program with threads. It is the user's own choice if a wrapper such as taskset or a
// launcher such as Slurm's started the rank, or if a placement option is set. Only Open MPI 4
// passes those options on to the ranks.
bool bound_by_default() {
  bool launched_directly = false;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    // Open MPI 4 gives the file's name, and 5 the path as it was typed.
    for (const char* name : {program_invocation_short_name, program_invocation_name}) {
      launched_directly |= variable == std::string("OMPI_COMMAND=") + name;
    }
    for (const char* placement :
         {"OMPI_MCA_*_policy=*", "OMPI_MCA_*_base_cpu*", "OMPI_MCA_*rank*file*"}) {
      if (fnmatch(placement, *entry, 0) == 0) return false;
    }
  }
  return launched_directly;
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
