yoke_sources(yoke_runtime names.cpp)
