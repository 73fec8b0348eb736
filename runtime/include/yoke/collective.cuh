// Reductions across a warp or a block, for any kernel. It includes no header, so NVRTC can compile
// it too.
//
// T is trivially copyable, and `join(T, T)` is associative. It need not commute, and needs no
// identity: neighbours are joined pairwise, the lower thread's value on the left.
#pragma once

namespace yoke {

inline constexpr unsigned warp_threads = 32;

namespace detail {

/// The `value` of the warp's lane `from`.
template <class T>
__device__ T shuffle(T value, unsigned from) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  for (unsigned& word : words) word = __shfl_sync(~0U, word, static_cast<int>(from));
  memcpy(&value, words, sizeof(T));
  return value;
}

}  // namespace detail

/// Joins the values of a warp's first `lanes` lanes, at least one. All 32 lanes call it, and all
/// get the result.
template <class T, class Join>
__device__ T warp_reduce(T value, Join join, unsigned lanes = warp_threads) {
  const unsigned lane = threadIdx.x % warp_threads;
  for (unsigned step = 1; step < lanes; step *= 2) {
    const T right = detail::shuffle(value, (lane + step) % warp_threads);
    if (lane % (2 * step) == 0 && lane + step < lanes) value = join(value, right);
  }
  return detail::shuffle(value, 0);
}

/// Joins the values of a 1-D block of whole warps. All its threads call it, and all get the result.
/// It is a barrier, and may be called again at once, though each call uses the same shared memory.
template <class T, class Join>
__device__ T block_reduce(T value, Join join) {
  struct alignas(T) Slot {
    unsigned char bytes[sizeof(T)];
  };
  __shared__ Slot slots[warp_threads];
  const unsigned lane = threadIdx.x % warp_threads;
  const unsigned warps = blockDim.x / warp_threads;

  value = warp_reduce(value, join);
  if (lane == 0) memcpy(&slots[threadIdx.x / warp_threads], &value, sizeof(T));
  __syncthreads();
  if (lane < warps) memcpy(&value, &slots[lane], sizeof(T));
  // Or a fast warp's next call would overwrite a slot that a slow warp has yet to read.
  __syncthreads();
  return warp_reduce(value, join, warps);
}

}  // namespace yoke
