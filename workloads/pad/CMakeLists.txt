yoke_sources(yoke_workloads cpu_body.cpp far_copy.cpp pad.cpp reference.cpp CUDA kernel.cu)
