#include "transfer/residents.hpp"

#include <algorithm>

namespace yoke::detail {

void Residents::want(ArrayState& array) {
  const auto [place, is_new] = entries_.try_emplace(&array);
  Entry& entry = place->second;
  if (is_new) entry.array = array.weak_from_this();
  if (entry.uses.last_use() == now_) return;
  entry.uses.use_at(now_);
  set_bytes(entry, entry.bytes);
}

void Residents::attach(ArrayState& array, Range window, std::unique_ptr<DeviceMemory> memory) {
  array.attach(gpu_, window, std::move(memory));
  set_bytes(entries_.at(&array), window.size());
}

bool Residents::evict(ArrayState& array, unsigned users, const TransferSink& sink) {
  if (!array.evict(gpu_, users, sink)) return false;
  set_bytes(entries_.at(&array), 0);
  return true;
}

void Residents::forget(const ArrayState* array) {
  if (auto node = entries_.extract(array)) set_bytes(node.mapped(), 0);
}

bool Residents::evict_one(const TransferSink& sink) {
  return find_first([&](ArrayState& array, const Entry&) { return evict(array, 0, sink); });
}

std::uint64_t Residents::idle_bytes(std::uint64_t enough) const {
  std::uint64_t bytes = 0;
  find_first([&](ArrayState& array, const Entry& entry) {
    if (array.users() == 0) bytes += entry.bytes;
    return bytes >= enough;
  });
  return bytes;
}

void Residents::set_bytes(Entry& entry, std::uint64_t bytes) {
  if (entry.bytes != 0) {
    expiries_.erase(entry.in_expiries);
    next_uses_.erase(entry.in_next_uses);
  }
  held_ += bytes - std::exchange(entry.bytes, bytes);
  if (bytes == 0) return;
  entry.in_expiries = expiries_.emplace(entry.uses.expiry(), &entry);
  entry.in_next_uses = next_uses_.emplace(entry.uses.next_use(), &entry);
}

bool Residents::find_first(const std::function<bool(ArrayState&, const Entry&)>& visit) const {
  const auto is_found = [&](const Entry& entry) {
    const std::shared_ptr<ArrayState> array = entry.array.lock();
    return array && visit(*array, entry);
  };
  for (auto each = expiries_.begin(); each != expiries_.end() && each->first < now_; ++each) {
    if (is_found(*each->second)) return true;
  }
  return std::any_of(next_uses_.rbegin(), next_uses_.rend(), [&](const auto& each) {
    return each.second->uses.expiry() >= now_ && is_found(*each.second);
  });
}

}  // namespace yoke::detail
