yoke_sources(yoke_workloads cpu_body.cpp pad.cpp reference.cpp CUDA kernel.cu)
