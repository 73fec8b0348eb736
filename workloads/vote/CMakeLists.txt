yoke_sources(yoke_workloads vote.cpp ballots.cpp reference.cpp CUDA vote_gpu.cu vote_program.cpp)

if(YOKE_BUILT_WITH_CUDA)
  include(YokeEmbed)
  yoke_embed(yoke_workloads vote_sources.inc ${PROJECT_SOURCE_DIR}/workloads
             vote/vote_body.cuh shared_tile.cuh)
endif()
