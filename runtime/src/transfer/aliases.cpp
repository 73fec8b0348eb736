#include "transfer/aliases.hpp"

#include <pthread.h>

#include <bit>

#include "transfer/operand.hpp"

namespace yoke::detail {
namespace {

Range addresses_of(const ArrayState& array) {
  return addresses({array.data(), array.all().size()});
}

struct Registry {
  std::atomic<bool> empty{true};  ///< Keeps a program with no resident Array off the mutex.
  std::mutex mutex;
  /// By a power of two above their size, and then by their address. Arrays may overlap, and this
  /// bounds how far before a range one that reaches into it can begin.
  std::map<std::uint64_t, std::multimap<std::uint64_t, ArrayState*>> arrays;

  auto& as_long_as(const ArrayState& array) { return arrays[std::bit_ceil(array.all().size())]; }
};

/// It is never destroyed, since a static Array may outlast it.
Registry& registry() {
  static Registry* const one = [] {
    const auto unlock = [] { registry().mutex.unlock(); };
    pthread_atfork([] { registry().mutex.lock(); }, unlock, unlock);
    return new Registry;
  }();
  return *one;
}

/// All but `memory.array` itself.
std::vector<std::shared_ptr<ArrayState>> arrays_under(const Bytes& memory) {
  std::vector<std::shared_ptr<ArrayState>> found;
  if (memory.data == nullptr || memory.on_device || registry().empty) return found;
  const Range range = addresses(memory);
  const std::scoped_lock lock(registry().mutex);
  for (const auto& [longest, alike] : registry().arrays) {
    for (auto each = alike.lower_bound(range.begin - std::min(range.begin, longest));
         each != alike.end() && each->first < range.end; ++each) {
      if (each->second == memory.array || intersect(range, addresses_of(*each->second)).empty())
        continue;
      if (auto array = each->second->weak_from_this().lock()) found.push_back(std::move(array));
    }
  }
  return found;
}

}  // namespace

void register_array(ArrayState& array) {
  const std::scoped_lock lock(registry().mutex);
  registry().as_long_as(array).emplace(addresses_of(array).begin, &array);
  registry().empty = false;
}

void unregister_array(const ArrayState& array) {
  const std::scoped_lock lock(registry().mutex);
  auto& alike = registry().as_long_as(array);
  auto entry = alike.lower_bound(addresses_of(array).begin);
  while (entry->second != &array) ++entry;
  alike.erase(entry);
  std::erase_if(registry().arrays, [](const auto& each) { return each.second.empty(); });
  registry().empty = registry().arrays.empty();
}

void settle_aliases(const Bytes& memory, bool writes, const TransferSink& sink) {
  for (const std::shared_ptr<ArrayState>& array : arrays_under(memory)) {
    const Range all = addresses_of(*array);
    const Range part = intersect(addresses(memory), all);
    array->open_on_host({part.begin - all.begin, part.end - all.begin}, true, writes, sink);
  }
}

void settle_arrays_at(const void* address, std::span<const std::shared_ptr<ArrayState>> declared) {
  for (const std::shared_ptr<ArrayState>& array : arrays_under({address, 1})) {
    if (std::ranges::count(declared, array) == 0) array->open_on_host(array->all(), true, true, {});
  }
}

}  // namespace yoke::detail
