#include "memory/pin_table.hpp"

namespace yoke::detail {

Pin PinTable::hold(Bytes bytes, PinUse use) {
  const std::scoped_lock lock(mutex_);
  return hold_locked(bytes, use);
}

Pin PinTable::pin(Bytes bytes, PinUse use) {
  const std::scoped_lock lock(mutex_);
  if (Pin held = hold_locked(bytes, use)) return held;
  const Entry entry{bytes.size, 0, system_.pin(bytes, use)};
  return share(entries_.emplace(static_cast<const char*>(bytes.data), entry).first);
}

Pin PinTable::hold_locked(Bytes bytes, PinUse use) {
  const auto* begin = static_cast<const char*>(bytes.data);
  if (auto entry = entries_.upper_bound(begin); entry != entries_.begin()) {
    --entry;
    if (std::less_equal{}(begin + bytes.size, entry->first + entry->second.size)) {
      return use <= entry->second.allows ? share(entry) : nullptr;
    }
  }
  return system_.pinned_by_others(bytes) ? Pin(Pin(), bytes.data) : nullptr;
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
