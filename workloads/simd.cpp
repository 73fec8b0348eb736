#include "simd.hpp"

namespace yoke::detail {
namespace {

Simd simd_of_this_cpu() noexcept {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return Simd::avx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
      __builtin_cpu_supports("fma")) {
    return Simd::avx2;
  }
#endif
  return Simd::baseline;
}

}  // namespace

Simd widest_simd = simd_of_this_cpu();  // NOLINT(*-non-const-global-variables)

}  // namespace yoke::detail
