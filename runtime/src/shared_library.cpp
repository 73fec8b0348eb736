#include "yoke/detail/shared_library.hpp"

#include <dlfcn.h>

#include "yoke/error.hpp"

namespace yoke::detail {
namespace {

std::string loader_failure() {
  const char* reason = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps one per thread.
  return reason != nullptr ? reason : "the loader gives no reason";
}

void* open_library(const std::string& file, const std::string& folder) {
  constexpr int flags = RTLD_NOW | RTLD_LOCAL;
  if (void* handle = dlopen(file.c_str(), flags)) return handle;
  const std::string reason = loader_failure();
  if (void* handle = dlopen((folder + "/" + file).c_str(), flags)) return handle;
  throw Error("cannot load " + file + " (" + reason + "); add its folder to LD_LIBRARY_PATH");
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& file, const std::string& folder)
    : handle_(open_library(file, folder)) {}

void* SharedLibrary::address_of(const char* name) const {
  if (void* address = dlsym(handle_, name)) return address;
  throw Error(std::string("cannot find ") + name + " (" + loader_failure() + ")");
}

}  // namespace yoke::detail
