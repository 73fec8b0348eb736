// The shared memory through which every watched process sends its events. What was written stays
// there if the writer crashes.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "watch/events/event.hpp"

namespace yoke::watch {

/// The environment variable that holds the ring's path.
constexpr const char* ring_variable = "YOKE_WATCH";

/// In the ring, it is followed by its two texts.
struct RingEntry {
  static constexpr std::uint32_t longest_text = 4096;

  Event event;
  std::uint32_t name_size;
  std::uint32_t stack_size;
};

struct Ring {
  static constexpr std::size_t capacity = std::size_t{4} << 20;

  /// For writers. It is robust, since one may die with it.
  pthread_mutex_t mutex;
  pid_t watcher;
  /// Nothing more will be read, so no writer should wait for room.
  std::atomic<bool> closed;
  /// Bytes in all. Each is released once the bytes below it are written, or read.
  alignas(64) std::atomic<std::uint64_t> written;
  alignas(64) std::atomic<std::uint64_t> read;
  std::array<char, capacity> bytes;

  // Both move `at` past the bytes.

  void put(std::uint64_t& at, const void* from, std::size_t size) {
    if (size == 0) return;
    const std::size_t before_wrap = std::min(size, capacity - at % capacity);
    std::memcpy(&bytes[at % capacity], from, before_wrap);
    std::memcpy(bytes.data(), static_cast<const char*>(from) + before_wrap, size - before_wrap);
    at += size;
  }

  void get(std::uint64_t& at, void* to, std::size_t size) const {
    const std::size_t before_wrap = std::min(size, capacity - at % capacity);
    std::memcpy(to, &bytes[at % capacity], before_wrap);
    std::memcpy(static_cast<char*>(to) + before_wrap, bytes.data(), size - before_wrap);
    at += size;
  }
};

}  // namespace yoke::watch
