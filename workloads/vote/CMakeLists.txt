yoke_sources(yoke_workloads vote.cpp reference.cpp CUDA vote_gpu.cu vote_program.cpp)
yoke_simd_source(ballots.cpp HWY_AVX2)

if(YOKE_BUILT_WITH_CUDA)
  include(YokeEmbed)
  yoke_embed(yoke_workloads vote_sources.inc ${PROJECT_SOURCE_DIR}/workloads
             vote/vote_body.cuh shared_tile.cuh)
endif()
