#include "io/base/array.hpp"

#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <utility>

namespace yoke::io {
namespace {

std::uint64_t memory_limit() {
  struct sysinfo machine{};
  if (sysinfo(&machine) != 0) return std::numeric_limits<std::uint64_t>::max();
  std::uint64_t limit = std::uint64_t{machine.totalram} * machine.mem_unit;
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    std::ifstream file(path);
    if (std::uint64_t container = 0; file >> container) limit = std::min(limit, container);
  }
  limit += std::uint64_t{machine.totalswap} * machine.mem_unit;
  if (rlimit process{}; getrlimit(RLIMIT_AS, &process) == 0) {
    limit = std::min<std::uint64_t>(limit, process.rlim_cur);
  }
  return limit;
}

std::string mebibytes(std::uint64_t bytes) { return std::to_string(bytes >> 20) + " MiB"; }

}  // namespace

void require_memory(std::uint64_t bytes, const std::string& what) {
  static const std::uint64_t limit = memory_limit();
  if (bytes > limit) {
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
