#include "transfer/aliases.hpp"

#include <pthread.h>

#include <bit>

#include "transfer/operand.hpp"

namespace yoke::detail {
namespace {

Range addresses_of(const ArrayState& array) {
  return addresses({array.data(), array.all().size()});
}

std::atomic<bool> may_be_stale{false};

struct Registry {
  struct Entry {
    std::uint64_t end;
    std::weak_ptr<ArrayState> array;
    const ArrayState* identity;
  };

  std::mutex mutex;
  /// By a power of two above their size, and then by their address. Entries may overlap, and this
  /// bounds how far before a range one that reaches into it can begin.
  std::map<std::uint64_t, std::multimap<std::uint64_t, Entry>> entries;

  template <class Visit>
  void for_each_under(Range range, Visit visit) {
    const std::scoped_lock lock(mutex);
    for (const auto& [longest, alike] : entries) {
      for (auto each = alike.lower_bound(range.begin - std::min(range.begin, longest));
           each != alike.end() && each->first < range.end; ++each) {
        if (!intersect(range, {each->first, each->second.end}).empty()) visit(each->second);
      }
    }
  }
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
  if (memory.data == nullptr || memory.on_device || !may_be_stale) return found;
  registry().for_each_under(addresses(memory), [&](const Registry::Entry& entry) {
    if (entry.identity == memory.array) return;
    if (auto array = entry.array.lock()) found.push_back(std::move(array));
  });
  return found;
}

}  // namespace

std::shared_ptr<void> register_memory(const Bytes& memory) {
  const Range range = addresses(memory);
  const std::uint64_t longest = std::bit_ceil(memory.size);
  Registry::Entry entry{range.end, {}, memory.array};
  if (memory.array != nullptr) entry.array = memory.array->weak_from_this();
  std::unique_lock lock(registry().mutex);
  const auto place = registry().entries[longest].emplace(range.begin, std::move(entry));
  lock.unlock();
  return {nullptr, [longest, place](void* /*nothing*/) {
            const std::scoped_lock erasing(registry().mutex);
            const auto alike = registry().entries.find(longest);
            alike->second.erase(place);
            if (alike->second.empty()) registry().entries.erase(alike);
          }};
}

bool is_registered(const void* address) {
  bool found = false;
  registry().for_each_under(addresses({address, 1}), [&](const Registry::Entry&) { found = true; });
  return found;
}

void expect_stale_memory() { may_be_stale = true; }

void settle_aliases(const Bytes& memory, bool writes, const TransferSink& sink) {
  for (const std::shared_ptr<ArrayState>& array : arrays_under(memory)) {
    array->catch_up(writes);
    const Range all = addresses_of(*array);
    const Range part = intersect(addresses(memory), all);
    array->open_on_host({part.begin - all.begin, part.end - all.begin}, true, writes, sink);
  }
}

void settle_arrays_at(const void* address, std::span<const std::shared_ptr<ArrayState>> declared) {
  for (const std::shared_ptr<ArrayState>& array : arrays_under({address, 1})) {
    if (std::ranges::count(declared, array) != 0) continue;
    array->catch_up(true);
    array->open_on_host(array->all(), true, true, {});
  }
}

}  // namespace yoke::detail
