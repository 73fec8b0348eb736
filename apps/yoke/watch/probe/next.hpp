// Finds the library function that a function of the probe replaces.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "watch/probe/stack.hpp"

/// Marks a function that takes the place of a library's.
#define YOKE_EXPORT extern "C" [[gnu::visibility("default")]]

/// The C library's function of this name.
#define YOKE_NEXT(function) \
  reinterpret_cast<decltype(&(function))>(::yoke::watch::Next<#function>::get())

namespace yoke::watch {

template <std::size_t size>
struct SymbolName {
  constexpr SymbolName(const char (&name)[size]) { std::ranges::copy(name, text.begin()); }
  std::array<char, size> text{};
};

void* find_next(const char* name);

/// The function is looked up when the probe loads: a later dlsym would clear a dlerror that the
/// program has yet to read. If another library's constructor calls earlier, it is looked up then.
template <SymbolName name>
class Next {
 public:
  static void* get() {
    static_cast<void>(at_load);
    // Relaxed: every look-up gives the same address.
    void* known = found.load(std::memory_order_relaxed);
    if (known != nullptr) return known;
    known = find_next(name.text.data());
    found.store(known, std::memory_order_relaxed);
    return known;
  }

 private:
  static inline std::atomic<void*> found;
  static inline void* const at_load = get();  // NOLINT(bugprone-throwing-static-initialization)
};

/// A function of a library such as OpenMP's. Python's extensions each bring a copy of their own,
/// so it depends on who calls. Keep one for each thread.
class NextFor {
 public:
  /// Null if no library has it.
  void* find(const char* name, const void* caller);

 private:
  const link_map* module_ = nullptr;
  void* found_ = nullptr;
};

}  // namespace yoke::watch
