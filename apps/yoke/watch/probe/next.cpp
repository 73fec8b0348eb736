#include "watch/probe/next.hpp"

namespace yoke::watch {
namespace {

/// The handle is never closed, so that the module cannot be unloaded and its address reused.
void* find_through(const link_map* module, const char* name) {
  if (module == nullptr || *module->l_name == '\0') return nullptr;
  void* handle = dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD);
  void* found = handle != nullptr ? dlsym(handle, name) : nullptr;
  return module_at(found) != module_at(reinterpret_cast<void*>(find_through)) ? found : nullptr;
}

}  // namespace

void* find_next(const char* name) {
  void* found = dlsym(RTLD_NEXT, name);
#if defined(__x86_64__)
  // Before glibc 2.36, dlsym gives the functions for an older kind of condition variable.
  if (std::string_view(name).starts_with("pthread_cond_") &&
      std::string_view(name) != "pthread_cond_clockwait") {
    void* newer = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    if (module_at(newer) == module_at(found)) return newer;
  }
#endif
  return found;
}

void* NextFor::find(const char* name, const void* caller) {
  const link_map* module = module_at(caller);
  if (found_ != nullptr && module == module_) return found_;
  module_ = module;
  found_ = dlsym(RTLD_NEXT, name);
  if (found_ == nullptr) found_ = find_through(module, name);
  // After a tail call the caller is not known, so any library that has it must do.
  for (const link_map* other = _r_debug.r_map; found_ == nullptr && other != nullptr;
       other = other->l_next) {
    found_ = find_through(other, name);
  }
  return found_;
}

}  // namespace yoke::watch
