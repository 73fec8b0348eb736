yoke_sources(yoke_workloads compact.cpp drop_rule.cpp filter.cpp reference.cpp CUDA compact_gpu.cu)
