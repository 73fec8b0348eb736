// What a GPU body is handed. It includes no CUDA or library header, so NVRTC can compile it too.
#pragma once

#include <cstdint>

#include "yoke/detail/task_loop.hpp"
#include "yoke/range.hpp"

namespace yoke {
namespace detail {

struct CudaMachine {
  __device__ static bool leads() { return threadIdx.x == 0; }
  __device__ static bool all(bool vote) { return __syncthreads_and(vote) != 0; }

  // The barrier that ends each task keeps the next broadcast from overwriting this one.
  __device__ static Ticket broadcast(Ticket ticket) {
    __shared__ Ticket shared;
    if (leads()) shared = ticket;
    __syncthreads();
    return shared;
  }

  __device__ static Word load(const Word* word) {
    Word value;
    asm volatile("ld.relaxed.sys.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
    return value;
  }
  __device__ static Word load_acquire(const Word* word) {
    Word value;
    asm volatile("ld.acquire.sys.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
    return value;
  }
  __device__ static void store_release(Word* word, Word value) {
    asm volatile("st.release.sys.u64 [%0], %1;" : : "l"(word), "l"(value) : "memory");
  }
  __device__ static Word fetch_add(Word* word, Word amount) {
    return atomicAdd(reinterpret_cast<unsigned long long*>(word), amount);
  }

  __device__ static std::uint64_t nanoseconds() {
    std::uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  }
  // Polls cross the link. A longer pause leaves more of it to the data, but sees a flag later.
  __device__ static void pause() { __nanosleep(500); }
  __device__ static void step(const char*) {}
};

struct BlockRunner;

}  // namespace detail

/// One thread block at work on one task. Its threads are a 1-D block of whole warps, of any size
/// that RunOptions::block_threads allows. A block barrier comes before and after each task.
class Block {
 public:
  __device__ std::uint64_t task() const { return ticket_.task; }

  /// This task's part of Plan::input, and its length in Ts. A staged address is used again for
  /// other data, so do not read it through __ldg.
  template <class T>
  __device__ const T* input() const {
    return reinterpret_cast<const T*>(ticket_.input);
  }
  template <class T>
  __device__ std::uint64_t input_size() const {
    return loop_.input_bytes(task()) / sizeof(T);
  }

  /// Where element 0 of Plan::uses[use] is. Only the rows that this task has declared are there.
  template <class T>
  __device__ T* data(unsigned use) const {
    return static_cast<T*>(ticket_.origin(loop_.args(), use));
  }

  /// The KernelShape::shared_bytes of shared memory, 16-byte aligned. It lasts from task to task.
  template <class T>
  __device__ static T* shared() {
    extern __shared__ uint4 yoke_shared_memory[];
    return reinterpret_cast<T*>(yoke_shared_memory);
  }

  // The rest needs Plan::in_place, and follows the rules in <yoke/claim.hpp>.

  /// Says that this task has loaded its source. All the block's threads call it; it is a barrier.
  /// The value is thread 0's, and is below 2^63.
  __device__ void publish(std::uint64_t value = 0) {
    __syncthreads();
    if (threadIdx.x == 0) loop_.publish(task(), value);
  }
  /// Waits until `earlier` have all published. All the block's threads call it; it is a barrier.
  /// False means that the run is aborted: write nothing, and return.
  [[nodiscard]] __device__ bool wait(Range earlier) {
    return loop_.wait(earlier, threadIdx.x, blockDim.x);
  }
  /// The latest value from a task that has published. Any thread may call it.
  __device__ std::uint64_t value(std::uint64_t earlier) {
    return detail::value_of(loop_.read_flag(earlier));
  }

 private:
  friend struct detail::BlockRunner;

  __device__ explicit Block(const detail::LaunchArgs& args) : loop_(args, {}) {}

  detail::TaskLoop<detail::CudaMachine> loop_;
  detail::Ticket ticket_{};
};

namespace detail {

struct BlockRunner {
  /// Runs `body` over the block's share of a launch.
  template <class Body>
  __device__ static void run(const LaunchArgs& args, Body& body) {
    Block block(args);
    if constexpr (requires { body.begin(); }) body.begin();
    block.loop_.run([&](Ticket ticket) {
      block.ticket_ = ticket;
      body(block);
    });
    if constexpr (requires { body.end(); }) body.end();
  }
};

// The bound holds a thread to 64 registers, so that every block size can be launched.
template <class Body>
__global__ void __launch_bounds__(1024, 1)
    task_kernel(const __grid_constant__ LaunchArgs args, Body body) {
  BlockRunner::run(args, body);
}

}  // namespace detail
}  // namespace yoke
