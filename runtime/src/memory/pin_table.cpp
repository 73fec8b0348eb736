#include "memory/pin_table.hpp"

namespace yoke::detail {

Pin PinTable::hold(Bytes bytes) {
  const std::scoped_lock lock(mutex_);
  return hold_locked(bytes);
}

Pin PinTable::pin(Bytes bytes) {
  const std::scoped_lock lock(mutex_);
  if (Pin held = hold_locked(bytes)) return held;
  system_.pin(bytes);
  return use(entries_.emplace(static_cast<const char*>(bytes.data), Entry{bytes.size, 0}).first);
}

Pin PinTable::hold_locked(Bytes bytes) {
  const auto* begin = static_cast<const char*>(bytes.data);
  if (auto entry = entries_.upper_bound(begin); entry != entries_.begin()) {
    --entry;
    if (std::less_equal{}(begin + bytes.size, entry->first + entry->second.size)) return use(entry);
  }
  return system_.pinned_by_others(bytes) ? Pin(Pin(), bytes.data) : nullptr;
}

Pin PinTable::use(Entries::iterator entry) {
  ++entry->second.users;
  return {entry->first, [self = shared_from_this(), entry](const void* data) {
            const std::scoped_lock lock(self->mutex_);
            if (--entry->second.users != 0) return;
            self->system_.unpin(data);
            self->entries_.erase(entry);
          }};
}

}  // namespace yoke::detail
