yoke_sources(yoke_workloads partial.cpp reduction.cpp reference.cpp CUDA classic.cu shuffle.cu)
yoke_simd_source(cpu.cpp HWY_AVX2 HWY_AVX3)
