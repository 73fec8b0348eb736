// Compiles a loop once for each instruction set, and picks one when it runs.
#pragma once

#include <cstddef>
#include <cstdint>

namespace yoke::detail {

enum class Isa : std::uint8_t {
  baseline,
  avx2,
  avx512,       ///< F, BW, DQ and VL, as on Skylake.
  avx512_gfni,  ///< Also GFNI, VBMI, VBMI2 and BITALG, as on Ice Lake and Zen 4.
};

#ifdef __x86_64__

inline constexpr bool is_x86 = true;

/// The widest that this CPU runs.
inline Isa best_isa() {
  if (!__builtin_cpu_supports("avx2")) return Isa::baseline;
  if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
      !__builtin_cpu_supports("avx512vl")) {
    return Isa::avx2;
  }
  const bool gfni = __builtin_cpu_supports("gfni") && __builtin_cpu_supports("avx512vbmi") &&
                    __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bitalg");
  return gfni ? Isa::avx512_gfni : Isa::avx512;
}

// A target attribute on a wrapper, and not target_clones: an ifunc is resolved before
// ThreadSanitizer has started.
template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] auto run_as_avx2(Loop loop) {
  return loop();
}

template <class Loop>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] auto run_as_avx512(Loop loop) {
  return loop();
}

/// Calls `loop()`, with all that it calls inlined and compiled for `isa`.
template <class Loop>
auto run_as(Isa isa, Loop loop) {
  if (isa >= Isa::avx512) return run_as_avx512(loop);
  return isa == Isa::avx2 ? run_as_avx2(loop) : loop();
}

#else

inline constexpr bool is_x86 = false;

inline Isa best_isa() { return Isa::baseline; }

template <class Loop>
auto run_as(Isa /*isa*/, Loop loop) {
  return loop();
}

#endif

inline constexpr std::size_t line_bytes = 64;

/// Into the second-level cache, which can have three times as many lines on their way as the first.
inline void prefetch(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the end of an array.
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
}

/// What to prefetch when a streaming loop reads the `Size` bytes at `now`. Memory delivers more
/// from several pages at once, so the next four are fetched side by side.
template <std::size_t Size>
std::uintptr_t address_ahead(std::uintptr_t now) {
  constexpr std::uintptr_t page = 4096, pages = 4, block = page * pages;
  static_assert(page % Size == 0);
  const std::uintptr_t step = now % block / Size;
  return now - now % block + block + step % pages * page + step / pages * Size;
}

template <std::size_t Size>
void prefetch_beyond(const void* now) {
  const std::uintptr_t ahead = address_ahead<Size>(reinterpret_cast<std::uintptr_t>(now));
  for (std::size_t line = 0; line < Size; line += line_bytes) prefetch(ahead + line);
}

}  // namespace yoke::detail
