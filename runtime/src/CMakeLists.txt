# The layers, from the bottom up. Each includes only those before it.
yoke_sources(yoke_runtime
  base/cancel_scope.cpp base/cores.cpp base/names.cpp base/process.cpp base/watcher.cpp
  base/work_queue.cpp
  memory/pages.cpp memory/pin_table.cpp memory/scratch_pool.cpp
  cpu/crew.cpp cpu/tbb_pool.cpp cpu/thread_pool.cpp
  schedule/cost_model.cpp schedule/dispatcher.cpp schedule/partitioner.cpp schedule/progress.cpp
  schedule/tiling.cpp schedule/worklist.cpp
  device/emulated_device.cpp device/emulated_memory.cpp device/gpu.cpp device/gpu_set.cpp
  cuda/foreign_memory.cpp
  transfer/aliases.cpp transfer/array_cache.cpp transfer/array_state.cpp transfer/job_data.cpp
  transfer/operand.cpp transfer/placement.cpp transfer/residents.cpp transfer/staging.cpp
  transfer/transfers.cpp
  run/allocation.cpp run/channel.cpp run/claim.cpp run/composite.cpp run/engine.cpp
  run/execution.cpp run/feeder.cpp run/lease_loop.cpp run/planner.cpp run/running.cpp
  run/runtime.cpp run/share_out.cpp run/support.cpp run/tuning.cpp run/worker.cpp
  compose/chain.cpp compose/loop.cpp compose/loop_edges.cpp compose/loop_launch.cpp
  compose/pipeline.cpp compose/round_state.cpp compose/rounds.cpp compose/slabs.cpp
  compose/stretch.cpp compose/sweeper.cpp compose/tiler.cpp
  CUDA cuda/cuda_device.cpp cuda/cuda_session.cpp cuda/driver.cpp cuda/launch_batches.cpp
       cuda/result_buffer.cu cuda/ring.cpp cuda/workspace.cpp
  NO_CUDA cuda/no_cuda.cpp)

add_subdirectory(observe)
add_subdirectory(jit)

yoke_sources(yoke_runtime shared_library.cpp)
target_link_libraries(yoke_runtime PRIVATE ${CMAKE_DL_LIBS})
