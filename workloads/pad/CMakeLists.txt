yoke_sources(yoke_workloads cpu_body.cpp pad.cpp reference.cpp CUDA kernel.cu)
yoke_simd_source(stream_copy.cpp HWY_AVX2 HWY_AVX3)
