// Picks among the versions of a function that Highway has compiled. Highway's own dispatch needs
// libhwy, which in version 1.0 takes 5 ms of every process's start to calibrate a timer.
#pragma once

#include <cstdint>

namespace yoke::detail {

enum class Simd : std::uint8_t { baseline, avx2, avx512 };

/// The widest that this CPU has. Tests lower it.
extern Simd widest_simd;  // NOLINT(*-non-const-global-variables)

/// Either of the wider versions may be null.
template <class Function, class Avx2, class Avx512>
Function* widest_version(Function* baseline, Avx2 avx2, Avx512 avx512) {
  if (Function* version = avx512; version && widest_simd >= Simd::avx512) return version;
  if (Function* version = avx2; version && widest_simd >= Simd::avx2) return version;
  return baseline;
}

}  // namespace yoke::detail

/// In place of HWY_EXPORT and HWY_DYNAMIC_DISPATCH.
#define YOKE_WIDEST(function)                                               \
  widest_version(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), \
                 HWY_CHOOSE_AVX3(function))
