// Pads a row-major array along any of its axes, or takes the padding away, with or without a copy.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "yoke/runtime.hpp"
#include "yoke/scalar.hpp"
#include "yoke/strided.hpp"

namespace yoke {

namespace detail {
struct PadCore;
class PaddedCopy;
}  // namespace detail

/// What the padding holds, as in numpy.pad. Each shows `a b c` with two more on the left.
enum class PadMode : std::uint8_t {
  constant,   ///< The fill.
  edge,       ///< a a a b c
  reflect,    ///< c b a b c
  symmetric,  ///< b a a b c
  wrap,       ///< b c a b c
};

inline constexpr std::array all_pad_modes{PadMode::constant, PadMode::edge, PadMode::reflect,
                                          PadMode::symmetric, PadMode::wrap};

std::string_view name(PadMode mode);

struct PadAxis {
  std::uint64_t length = 0;  ///< Without the padding.
  std::uint64_t before = 0;
  std::uint64_t after = 0;
  std::uint64_t multiple = 1;  ///< More is added after, until the length is a multiple of this.

  /// The length with the padding. Throws InvalidArgument if it overflows.
  [[nodiscard]] std::uint64_t padded() const;
};

/// Give the `axes`; or for a matrix that only gains columns, the first three. It is then `rows` by
/// `cols` without its padding, and `rows` by `cols + pad` with it.
struct PadOptions {
  std::uint64_t rows = 0;
  std::uint64_t cols = 0;
  std::uint64_t pad = 0;
  Scalar fill{};                ///< Unpadding ignores it, and the mode.
  std::uint64_t task_size = 0;  ///< Elements of the padded array in a task; 0 for 60 KiB.
  std::vector<PadAxis> axes{};
  PadMode mode = PadMode::constant;
};

enum class PadDirection : std::uint8_t { pad, unpad };

/// The workload behind the functions below. In place, it pads only with a constant.
class Padding {
 public:
  Padding(MutableView buffer, const PadOptions& options,
          PadDirection direction = PadDirection::pad);
  Padding(const Strided& source, MutableView target, const PadOptions& options,
          PadDirection direction = PadDirection::pad);

  struct State {
    std::vector<std::byte> saved;
  };

  [[nodiscard]] Plan plan() const;
  static State make_state(Side /*side*/) { return {}; }
  void cpu(const Claim& claim, State& state) const;
  static void merge(State& /*state*/) {}
  Kernel gpu(GpuContext& gpu) const;

 private:
  std::shared_ptr<const detail::PadCore> core_;  ///< It has one of these two.
  std::shared_ptr<const detail::PaddedCopy> copy_;
};

/// `buffer` starts with the unpadded array and has room for the padded one, which replaces it.
/// Throws InvalidArgument if it is too small, or if its type cannot hold the fill.
/// Any mode but the constant makes a run of two parts, of which the second fills the border.
Report pad(Runtime& runtime, MutableView buffer, const PadOptions& options,
           const RunOptions& run = {});

/// `buffer` starts with the padded array, and the unpadded one replaces it.
/// The elements beyond that are left with unspecified values.
Report unpad(Runtime& runtime, MutableView buffer, const PadOptions& options,
             const RunOptions& run = {});

/// The same from one array to another of its type, which must not overlap it. A source that is not
/// packed has the options' axes. With no padding, they pack it.
Report pad_into(Runtime& runtime, const Strided& source, MutableView target,
                const PadOptions& options, const RunOptions& run = {});
Report unpad_into(Runtime& runtime, const Strided& source, MutableView target,
                  const PadOptions& options, const RunOptions& run = {});

/// The same results by plain loops on one thread, from host memory to other host memory.
namespace reference {
void pad(View unpadded, MutableView padded, const PadOptions& options);
void unpad(View padded, MutableView unpadded, const PadOptions& options);
}  // namespace reference

namespace detail {
/// The workload behind pad(), in a mode other than the constant.
WorkloadRef pad_with_border(MutableView buffer, const PadOptions& options);
}  // namespace detail

}  // namespace yoke
