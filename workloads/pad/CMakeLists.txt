yoke_sources(yoke_workloads border.cpp cpu_body.cpp geometry.cpp pad.cpp padded_copy.cpp
             reference.cpp CUDA copy_kernel.cu kernel.cu)
yoke_simd_source(stream_copy.cpp HWY_AVX2 HWY_AVX3)
