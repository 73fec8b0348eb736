yoke_sources(yoke_workloads along.cpp partial.cpp reduction.cpp reference.cpp
             CUDA along_gpu.cu classic.cu shuffle.cu)
yoke_simd_source(along_cpu.cpp HWY_AVX2)
yoke_simd_source(cpu.cpp HWY_AVX2 HWY_AVX3)
