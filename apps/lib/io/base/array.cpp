#include "io/base/array.hpp"

#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <utility>

#include "yoke/detail/cgroup.hpp"

namespace yoke::io {
namespace {

std::uint64_t process_limit() {
  struct sysinfo machine{};
  if (sysinfo(&machine) != 0) return std::numeric_limits<std::uint64_t>::max();
  const std::uint64_t unit = machine.mem_unit;
  std::uint64_t limit = memory_limit(machine.totalram * unit, machine.totalswap * unit, "/");
  if (rlimit process{}; getrlimit(RLIMIT_AS, &process) == 0) {
    limit = std::min<std::uint64_t>(limit, process.rlim_cur);
  }
  return limit;
}

std::string mebibytes(std::uint64_t bytes) { return std::to_string(bytes >> 20) + " MiB"; }

}  // namespace

std::uint64_t memory_limit(std::uint64_t memory, std::uint64_t swap,
                           const std::filesystem::path& root) {
  std::uint64_t both = std::numeric_limits<std::uint64_t>::max();
  for (const std::filesystem::path& group : detail::cgroup_folders("memory", root)) {
    // Where there is no limit, version 2 writes "max" and version 1 a huge number.
    const auto lower = [&](std::uint64_t& limit, const char* name) {
      if (std::uint64_t set = 0; std::ifstream(group / name) >> set) limit = std::min(limit, set);
    };
    lower(memory, "memory.max");
    lower(swap, "memory.swap.max");
    lower(memory, "memory.limit_in_bytes");
    lower(both, "memory.memsw.limit_in_bytes");
  }
  return std::min(memory + swap, both);
}

std::uint64_t usable_memory() {
  static const std::uint64_t limit = process_limit();
  return limit;
}

void require_memory(std::uint64_t bytes, const std::string& what) {
  if (const std::uint64_t limit = usable_memory(); bytes > limit) {
    throw InvalidArgument(what + " needs " + mebibytes(bytes) + " of memory, but there is only " +
                          mebibytes(limit));
  }
}

HostArray::HostArray(Layout layout) : layout_(std::move(layout)) {
  const std::string what = "a " + layout_.text() + " array";
  require_memory(layout_.bytes(), what);
  // calloc leaves a large block untouched, so a file that fails to decode costs no memory.
  data_.reset(std::calloc(std::max<std::uint64_t>(layout_.bytes(), 1), 1));  // NOLINT(*-no-malloc)
  if (!data_) throw InvalidArgument("there is not enough free memory for " + what);
}

void HostArray::Free::operator()(void* data) const { std::free(data); }  // NOLINT(*-no-malloc)

}  // namespace yoke::io
