// Elements that are not packed in order, or not in the form that the machine computes with. The
// histograms, reductions and pad_into read them where they lie.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "yoke/view.hpp"

namespace yoke {

/// The most axes that remain once those of length 1 are left out, and packed neighbours joined.
inline constexpr unsigned max_strided_axes = 32;

struct Stride {
  std::uint64_t length = 0;
  std::int64_t step = 0;  ///< In bytes. It may be negative, or 0 to repeat an element.
};

enum class Encoding : std::uint8_t {
  plain,
  f16,    ///< Two bytes that are read as an f32.
  bf16,   ///< Likewise.
  truth,  ///< A byte that is read as the u8 1, unless it is 0.
};

struct Arrangement {
  std::vector<Stride> axes{};  ///< The last varies fastest. With none there is one element.
  std::uint64_t offset = 0;    ///< Of the first element, in bytes.
  Encoding encoding = Encoding::plain;
  bool swapped = false;  ///< Each element's bytes are in the other order than the machine's.
};

/// Whatever converts to a View converts to one. As a View it has the size and the type that it is
/// read with, and null data unless it is_packed().
class Strided : public View {
 public:
  Strided() = default;
  Strided(const void* first, std::uint64_t count, DType type, bool in_gpu_memory = false)
      : View(first, count, type, in_gpu_memory) {}

  template <std::convertible_to<View> Packed>
    requires(!std::same_as<std::remove_cvref_t<Packed>, Strided>)
  Strided(Packed&& packed)  // NOLINT(*-explicit-*, *-forwarding-reference-overload)
      : View([](View view) { return view; }(std::forward<Packed>(packed))) {}

  /// Throws InvalidArgument if an element lies outside `memory`. They need not be aligned.
  Strided(Bytes memory, DType type, Arrangement arrangement);

  [[nodiscard]] bool is_packed() const { return arrangement_.axes.empty(); }
  /// All that it may read.
  [[nodiscard]] Bytes memory() const { return is_packed() ? bytes() : memory_; }
  /// With as few axes as will do, and at least one.
  [[nodiscard]] Arrangement arrangement() const;

 private:
  Bytes memory_{};
  Arrangement arrangement_{};
};

namespace detail {
/// Rounds the first floats to f16s, as far as the CPU has an instruction for it and they are in
/// range. Says how many.
std::size_t begin_narrowing(std::span<const float> floats, std::uint16_t* halves);
}  // namespace detail

}  // namespace yoke
