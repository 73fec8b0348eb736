yoke_sources(yoke_workloads compact.cpp drop_rule.cpp reference.cpp CUDA compact_gpu.cu)
yoke_simd_source(filter.cpp HWY_AVX2)
