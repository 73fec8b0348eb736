// Runs a check on each version of the CPU's loops that this machine can run.
#pragma once

#include <gtest/gtest.h>

#include "simd.hpp"

namespace yoke::test {

/// The widest comes last, and so stays.
template <class Check>
void for_each_simd_target(Check check) {
  using detail::Simd;
  const Simd widest = detail::widest_simd;
  for (const Simd each : {Simd::baseline, Simd::avx2, Simd::avx512}) {
    if (each > widest) break;
    SCOPED_TRACE(testing::Message() << "SIMD level " << static_cast<int>(each));
    detail::widest_simd = each;
    check();
  }
}

}  // namespace yoke::test
