#include "memory/pin_table.hpp"

#include <algorithm>
#include <vector>

namespace yoke::detail {

Pin PinTable::hold(Bytes bytes, PinUse use) { return cover(bytes, use, false); }

Pin PinTable::pin(Bytes bytes, PinUse use) { return cover(bytes, use, true); }

Pin PinTable::cover(Bytes bytes, PinUse use, bool may_pin) {
  std::vector<Pin> parts;  // Before the lock, which a part takes as it ends.
  const std::scoped_lock lock(mutex_);
  const auto* at = static_cast<const char*>(bytes.data);
  for (const char* const end = at + bytes.size; at < end;) {
    const auto next = entries_.upper_bound(at);
    auto entry = next == entries_.begin() ? entries_.end() : std::prev(next);
    if (entry == entries_.end() || entry->first + entry->second.size <= at) {
      if (const std::uint64_t foreign = system_.pinned_by_others(at); foreign != 0) {
        at += foreign;
        continue;
      }
      if (!may_pin) return nullptr;
      const char* const gap_end = next == entries_.end() ? end : std::min(end, next->first);
      entry = pin_start({at, static_cast<std::uint64_t>(gap_end - at)}, use);
    } else if (use > entry->second.allows) {
      if (!may_pin) return nullptr;
      throw GpuError("memory that a GPU is to write has been pinned for reading only");
    }
    parts.push_back(share(entry));
    at = entry->first + entry->second.size;
  }
  if (parts.size() == 1) return parts.front();
  return {std::make_shared<std::vector<Pin>>(std::move(parts)), bytes.data};
}

// Nothing says where the program's next pinned range begins, so this tries ever shorter starts.
PinTable::Entries::iterator PinTable::pin_start(Bytes gap, PinUse use) {
  for (; gap.size != 0; gap.size /= 2) {
    if (const std::optional<PinUse> granted = system_.pin(gap, use))
      return entries_.emplace(static_cast<const char*>(gap.data), Entry{gap.size, 0, *granted})
          .first;
  }
  throw GpuError("cudaHostRegister failed: the memory is registered, but a GPU cannot reach it");
}

Pin PinTable::share(Entries::iterator entry) {
  ++entry->second.users;
  return {entry->first, [self = shared_from_this(), entry](const void* data) {
            const std::scoped_lock lock(self->mutex_);
            if (--entry->second.users != 0) return;
            self->system_.unpin(data);
            self->entries_.erase(entry);
          }};
}

}  // namespace yoke::detail
