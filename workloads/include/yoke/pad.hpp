// Adds columns to a row-major matrix, or removes them, without a second copy of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "yoke/runtime.hpp"
#include "yoke/scalar.hpp"

namespace yoke {

namespace detail {
struct RowLayout;
}

/// The matrix is `rows` by `cols` without its padding, and `rows` by `cols + pad` with it.
struct PadOptions {
  std::uint64_t rows = 0;
  std::uint64_t cols = 0;
  std::uint64_t pad = 0;
  Scalar fill{};                ///< The new columns' value. Unpadding ignores it.
  std::uint64_t task_size = 0;  ///< Elements of the padded matrix in a task; 0 for 60 KiB.
};

enum class PadDirection : std::uint8_t { pad, unpad };

/// The workload behind pad() and unpad().
class Padding {
 public:
  Padding(MutableView buffer, const PadOptions& options,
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
  std::shared_ptr<const detail::RowLayout> layout_;
  bool on_device_;
};

/// `buffer` starts with the unpadded matrix and has room for the padded one, which replaces it.
/// Throws InvalidArgument if it is too small, or if its type cannot hold the fill.
Report pad(Runtime& runtime, MutableView buffer, const PadOptions& options,
           const RunOptions& run = {});

/// `buffer` starts with the padded matrix, and the unpadded one replaces it.
/// The elements beyond that are left with unspecified values.
Report unpad(Runtime& runtime, MutableView buffer, const PadOptions& options,
             const RunOptions& run = {});

/// The same results by plain loops on one thread, from host memory to other host memory.
namespace reference {
void pad(View unpadded, MutableView padded, const PadOptions& options);
void unpad(View padded, MutableView unpadded, const PadOptions& options);
}  // namespace reference

}  // namespace yoke
