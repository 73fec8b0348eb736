// Counts the users of each range that yoke has pinned.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "yoke/view.hpp"

namespace yoke::detail {

/// Keeps some host memory pinned for as long as it lives. Null means "not pinned".
using Pin = std::shared_ptr<const void>;

/// The most that a GPU may do with pinned memory.
enum class PinUse : std::uint8_t { read, write };

/// Without the count, a run that pinned a buffer for itself would unpin it under another run that
/// had found it pinned.
class PinTable : public std::enable_shared_from_this<PinTable> {
 public:
  /// What pinning means.
  struct System {
    /// It may grant more than is asked. It gives nothing if some of the bytes are pinned already.
    std::function<std::optional<PinUse>(Bytes, PinUse)> pin;
    std::function<void(const void*)> unpin;
    /// How many bytes from an address on the program has pinned by itself.
    std::function<std::uint64_t(const void*)> pinned_by_others;
  };

  explicit PinTable(System system) : system_(std::move(system)) {}

  /// A hold on `bytes` if all of it is pinned already.
  Pin hold(Bytes bytes, PinUse use);
  /// The same, but pins the parts that are not.
  Pin pin(Bytes bytes, PinUse use = PinUse::write);

 private:
  struct Entry {
    std::uint64_t size;
    std::uint64_t users;
    PinUse allows;
  };
  using Entries = std::map<const char*, Entry>;

  Pin cover(Bytes bytes, PinUse use, bool may_pin);
  Entries::iterator pin_start(Bytes gap, PinUse use);
  Pin share(Entries::iterator entry);

  System system_;
  std::mutex mutex_;
  Entries entries_;
};

}  // namespace yoke::detail
