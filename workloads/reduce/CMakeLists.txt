yoke_sources(yoke_workloads cpu.cpp partial.cpp reduction.cpp reference.cpp
             CUDA classic.cu shuffle.cu)
