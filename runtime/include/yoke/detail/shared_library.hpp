// Loads a library at run time, so that only the programs that call it pay for it or need it.
#pragma once

#include <string>

namespace yoke::detail {

/// The library stays loaded until the process ends, since it may have started threads.
class SharedLibrary {
 public:
  /// Looks for `file` where the system's loader does, and then in `folder`.
  /// Throws Error, with the loader's reason, if neither has it.
  SharedLibrary(const std::string& file, const std::string& folder);

  /// Throws Error if the library has no such function.
  template <class Function>
  [[nodiscard]] Function* function(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;

  void* handle_;
};

}  // namespace yoke::detail
