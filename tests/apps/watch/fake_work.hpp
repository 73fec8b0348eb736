// Work for a watched program that has no GPU. It is told to the probe as yoke's runtime tells a
// job.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <ctime>

namespace fake {

inline const char side = 0;

template <class... Arguments>
void tell(const char* function, Arguments... arguments) {
  reinterpret_cast<void (*)(const void*, Arguments...)>(dlsym(RTLD_DEFAULT, function))(
      &side, arguments...);
}

/// The work ends so many seconds from now, or by default has ended long ago.
inline void launch(double seconds = 0) {
  tell("yoke_watch_side_began", true, "fake");
  timespec now{};
  // The probe's own function would make a mark.
  reinterpret_cast<decltype(&clock_gettime)>(
      dlsym(dlopen("libc.so.6", RTLD_LAZY), "clock_gettime"))(CLOCK_MONOTONIC, &now);
  const std::uint64_t begin = seconds == 0 ? 1 : now.tv_sec * 1'000'000'000 + now.tv_nsec;
  tell("yoke_watch_side_timed", begin, begin + static_cast<std::uint64_t>(seconds * 1e9));
}

inline void sync() { tell("yoke_watch_side_awaited"); }

}  // namespace fake
