// Finds the function that one of the probe's stands in front of.
#pragma once

#include <dlfcn.h>

#include <atomic>

#include "watch/probe/stack.hpp"

/// Marks a function that takes the place of a library's.
#define YOKE_EXPORT extern "C" [[gnu::visibility("default")]]

/// The C library's function of this name.
#define YOKE_NEXT(function)                                           \
  [] {                                                                \
    static std::atomic<void*> found;                                  \
    if (found.load() == nullptr) found = dlsym(RTLD_NEXT, #function); \
    return reinterpret_cast<decltype(&(function))>(found.load());     \
  }()

namespace yoke::watch {

/// A function of a library such as OpenMP's. Python's extensions each bring a copy of their own,
/// so it depends on who calls. Keep one for each thread.
class NextFor {
 public:
  void* find(const char* name, const void* caller) {
    const link_map* module = module_at(caller);
    if (found_ != nullptr && module == module_) return found_;
    module_ = module;
    if (void* global = dlsym(RTLD_NEXT, name)) return found_ = global;
    if (module == nullptr || *module->l_name == '\0') return found_;
    // The handle is kept, so that the module cannot go and leave its address to another.
    if (void* handle = dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD))
      found_ = dlsym(handle, name);
    return found_;
  }

 private:
  const link_map* module_ = nullptr;
  void* found_ = nullptr;
};

}  // namespace yoke::watch
