// Values as bytes, between ranks that run the same binary.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "yoke/error.hpp"

namespace yoke::mpi {

template <class T>
  requires std::is_trivially_copyable_v<T>
void pack_one(std::string& packet, const T& value) {
  packet.append(reinterpret_cast<const char*>(&value), sizeof value);
}

inline void pack_one(std::string& packet, const std::string& text) {
  pack_one(packet, text.size());
  packet += text;
}

template <class... Values>
std::string pack(const Values&... values) {
  std::string packet;
  (pack_one(packet, values), ...);
  return packet;
}

inline std::string_view take_front(std::string_view& packet, std::size_t size) {
  if (size > packet.size()) throw Error("a message from another rank is too short");
  const std::string_view front = packet.substr(0, size);
  packet.remove_prefix(size);
  return front;
}

template <class T>
  requires std::is_trivially_copyable_v<T>
void unpack_one(std::string_view& packet, T& value) {
  const std::string_view bytes = take_front(packet, sizeof value);
  std::memcpy(&value, bytes.data(), bytes.size());
}

inline void unpack_one(std::string_view& packet, std::string& text) {
  std::size_t size = 0;
  unpack_one(packet, size);
  text = take_front(packet, size);
}

/// Takes the values off the front of `packet`.
template <class... Values>
void unpack(std::string_view& packet, Values&... values) {
  (unpack_one(packet, values), ...);
}

}  // namespace yoke::mpi
