// Reductions across a warp or a block, for any kernel. It includes no header, so NVRTC can compile
// it too.
//
// T is trivially copyable, and `join(T, T)` is associative. It need not commute, and needs no
// identity: neighbours are joined pairwise, the lower thread's value on the left.
#pragma once

namespace yoke {

inline constexpr unsigned warp_threads = 32;

namespace detail {

/// A large value stays in memory, and is gone through by loops that are not unrolled. nvcc would
/// take minutes over plain copies of it.
template <class T>
inline constexpr bool is_large = sizeof(T) > 256;

template <class T>
__device__ void assign(T& to, const T& from) {
  if constexpr (is_large<T>) {
    struct alignas(T) Piece {
      unsigned char bytes[alignof(T)];
    };
#pragma unroll 1
    for (unsigned at = 0; at < sizeof(T) / sizeof(Piece); ++at) {
      reinterpret_cast<Piece*>(&to)[at] = reinterpret_cast<const Piece*>(&from)[at];
    }
  } else {
    to = from;
  }
}

template <class T, class Join>
__device__ __noinline__ void join_large(T& left, const T& right, Join& join) {
  assign<T>(left, static_cast<T>(join(left, right)));
}

template <class T, class Join>
__device__ void join_into(T& left, const T& right, Join& join) {
  if constexpr (is_large<T>) {
    join_large(left, right, join);
  } else {
    left = static_cast<T>(join(left, right));
  }
}

/// Room for a value, which can be moved between threads a word at a time.
template <class T>
union Words {
  static constexpr unsigned count = (sizeof(T) + 3) / 4;
  static constexpr unsigned unrolled = is_large<T> ? 1 : count;

  __device__ Words() {}  // NOLINT(*-use-equals-default): that could be deleted

  /// Takes `source` from the warp's lane `from`.
  __device__ void shuffle(const Words& source, unsigned from) {
#pragma unroll unrolled
    for (unsigned at = 0; at < count; ++at) {
      words[at] = __shfl_sync(~0U, source.words[at], static_cast<int>(from));
    }
  }

  T value;
  unsigned words[count];
};

// In these, `add(T& left, const T& right)` joins in place.

template <class T, class Add>
__device__ void reduce_warp(Words<T>& own, Add add, unsigned lanes) {
  const unsigned lane = threadIdx.x % warp_threads;
  for (unsigned step = 1; step < lanes; step *= 2) {
    Words<T> right;
    right.shuffle(own, (lane + step) % warp_threads);
    if (lane % (2 * step) == 0 && lane + step < lanes) add(own.value, right.value);
  }
  own.shuffle(own, 0);
}

template <class T, class Add>
__device__ void reduce_block(Words<T>& own, Add add) {
  // A large value passes through shared memory a word at a time.
  constexpr unsigned piece = Words<T>::unrolled;
  __shared__ unsigned slots[piece][warp_threads];
  const unsigned lane = threadIdx.x % warp_threads;
  const unsigned warps = blockDim.x / warp_threads;
  const auto pass = [&](unsigned* words) {
    for (unsigned at = 0; at < piece && lane == 0; ++at)
      slots[at][threadIdx.x / warp_threads] = words[at];
    __syncthreads();
    for (unsigned at = 0; at < piece && lane < warps; ++at) words[at] = slots[at][lane];
    // Or a fast warp would overwrite a slot that a slow warp has yet to read.
    __syncthreads();
  };

  reduce_warp(own, add, warp_threads);
  if constexpr (is_large<T>) {
#pragma unroll 1
    for (unsigned& word : own.words) pass(&word);
  } else {
    pass(own.words);
  }
  reduce_warp(own, add, warps);
}

}  // namespace detail

/// Joins the values of a warp's first `lanes` lanes, at least one. All 32 lanes call it, and all
/// get the result.
template <class T, class Join>
__device__ T warp_reduce(T value, Join join, unsigned lanes = warp_threads) {
  detail::Words<T> own;
  detail::assign(own.value, value);
  detail::reduce_warp(
      own, [&](T& left, const T& right) { detail::join_into(left, right, join); }, lanes);
  return own.value;
}

/// Joins the values of a 1-D block of whole warps. All its threads call it, and all get the result.
/// It is a barrier, and may be called again at once, though each call uses the same shared memory.
template <class T, class Join>
__device__ T block_reduce(T value, Join join) {
  detail::Words<T> own;
  detail::assign(own.value, value);
  detail::reduce_block(own, [&](T& left, const T& right) { detail::join_into(left, right, join); });
  return own.value;
}

}  // namespace yoke
