// Values as bytes, between processes that run the same binary.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "yoke/error.hpp"

namespace yoke::detail {

template <class T>
concept HasFields = requires(T& value) { value.fields(); };

/// A vector or a string.
template <class T>
concept Sequence = requires(T& value) {
  value.resize(value.size());
  value.data();
};

template <class T>
concept PlainBytes = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !HasFields<T>;

template <class T>
void append_packed(std::string& packet, const T& value) {
  if constexpr (PlainBytes<T>) {
    packet.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (HasFields<T>) {
    // NOLINTNEXTLINE(*-const-cast): the fields are only read, and a type needs only one fields().
    const auto fields = const_cast<T&>(value).fields();
    std::apply([&](const auto&... field) { (append_packed(packet, field), ...); }, fields);
  } else {
    static_assert(Sequence<T>,
                  "to be serialized, it needs `auto fields()`, which ties its members");
    append_packed(packet, value.size());
    if constexpr (PlainBytes<typename T::value_type>) {
      packet.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof value[0]);
    } else {
      for (const auto& item : value) append_packed(packet, item);
    }
  }
}

inline void require_bytes(std::string_view packet, std::size_t count, std::size_t each = 1) {
  if (count > packet.size() / each) throw InvalidArgument("the serialized bytes end too soon");
}

inline void take_bytes(std::string_view& packet, void* to, std::size_t size) {
  require_bytes(packet, size);
  if (size != 0) std::memcpy(to, packet.data(), size);
  packet.remove_prefix(size);
}

template <class T>
void take_packed(std::string_view& packet, T& value) {
  if constexpr (PlainBytes<T>) {
    take_bytes(packet, &value, sizeof value);
  } else if constexpr (HasFields<T>) {
    std::apply([&](auto&... field) { (take_packed(packet, field), ...); }, value.fields());
  } else {
    constexpr bool plain = PlainBytes<typename T::value_type>;
    std::size_t size = 0;
    take_packed(packet, size);
    require_bytes(packet, size, plain ? sizeof value[0] : 1);
    value.resize(size);
    if constexpr (plain) {
      take_bytes(packet, value.data(), size * sizeof value[0]);
    } else {
      for (auto& item : value) take_packed(packet, item);
    }
  }
}

template <class... Values>
std::string pack(const Values&... values) {
  std::string packet;
  (append_packed(packet, values), ...);
  return packet;
}

/// Takes the values off the front of `packet`.
template <class... Values>
void unpack(std::string_view& packet, Values&... values) {
  (take_packed(packet, values), ...);
}

}  // namespace yoke::detail
