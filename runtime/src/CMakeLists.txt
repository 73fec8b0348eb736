yoke_sources(yoke_runtime
  core/advisor.cpp core/claim.cpp core/dispatcher.cpp core/engine.cpp core/execution.cpp
  core/names.cpp core/partitioner.cpp core/runtime.cpp core/support.cpp
  cpu/tbb_pool.cpp cpu/thread_pool.cpp cpu/worker.cpp
  gpu/channel.cpp gpu/emulated_device.cpp gpu/feeder.cpp gpu/gpu.cpp gpu/staging.cpp gpu/strand.cpp
  memory/buffer.cpp memory/pages.cpp memory/pin_table.cpp memory/placement.cpp
  memory/scratch_pool.cpp
  CUDA cuda/cuda_device.cpp cuda/cuda_session.cpp cuda/driver.cpp cuda/slate.cu cuda/workspace.cpp
  NO_CUDA cuda/no_cuda.cpp)

add_subdirectory(observe)
add_subdirectory(jit)

yoke_sources(yoke_runtime shared_library.cpp)
target_link_libraries(yoke_runtime PRIVATE ${CMAKE_DL_LIBS})
