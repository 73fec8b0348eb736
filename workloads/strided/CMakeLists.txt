yoke_sources(yoke_workloads feed.cpp strided.cpp)
yoke_simd_source(decode.cpp HWY_AVX2)
