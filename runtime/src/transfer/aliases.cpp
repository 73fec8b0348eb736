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
  if (memory.data == nullptr || memory.on_device || registry().empty) return;
  const Range range = addresses(memory);
  std::vector<std::shared_ptr<ArrayState>> found;
  std::unique_lock lock(registry().mutex);
  for (const auto& [longest, alike] : registry().arrays) {
    for (auto each = alike.lower_bound(range.begin - std::min(range.begin, longest));
         each != alike.end() && each->first < range.end; ++each) {
      ArrayState& array = *each->second;
      if (&array != memory.array && !intersect(range, addresses_of(array)).empty())
        found.push_back(array.weak_from_this().lock());
    }
  }
  lock.unlock();
  for (const std::shared_ptr<ArrayState>& array : found) {
    if (!array) continue;
    const Range all = addresses_of(*array);
    const Range part = intersect(range, all);
    array->open_on_host({part.begin - all.begin, part.end - all.begin}, true, writes, sink);
  }
}

}  // namespace yoke::detail
