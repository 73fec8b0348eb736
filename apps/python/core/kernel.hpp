// A compiled Python function, and the loops that are made of it.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "python/core/body.hpp"
#include "python/core/call.hpp"
#include "yoke/detail/loop.hpp"
#include "yoke/jit.hpp"

namespace yoke::python {

/// What a body raised, or would have in the interpreter.
class BodyError : public Error {
 public:
  BodyError(std::string builtin, const std::string& message)
      : Error(message), type(std::move(builtin)) {}

  std::string type;  ///< The name of one of Python's built-in exceptions.
};

/// It is never destroyed, since a queued loop may need it after Python has let it go.
class Kernel {
 public:
  /// The facts are from make_kernel in yoke/_body/kernel.py. `gpu_image` is None, or
  /// gives the code and the symbol of a kernel for a compute capability, whether it strides and
  /// whether the loop has a rim.
  Kernel(const nb::dict& facts, std::uintptr_t fast, std::uintptr_t careful, nb::object gpu_image);

  /// `words` are those of the arguments, in order. `owner` lasts as long as the loop.
  std::shared_ptr<detail::Loop> loop(std::span<const Range> grid, std::vector<Access> uses,
                                     std::span<const std::uint64_t> words, std::uint64_t task_size,
                                     std::shared_ptr<void> owner);
  /// That of a loop's Fold; None if it had no term.
  [[nodiscard]] nb::object value_of(const std::byte* fold) const;

  /// Whether the last run suggests that one of that many steps ends before Ctrl-C could matter.
  [[nodiscard]] bool is_brief(double steps) const { return steps * step_seconds_ < brief_seconds; }
  void note_time(double steps, double seconds) { step_seconds_ = seconds / (steps + 1); }

 private:
  static constexpr double brief_seconds = 0.1;

  struct Functions;
  using Entry = void (*)(const Range* box, void* const* origins, const std::uint64_t* words,
                         Outcome* outcome);
  /// As in yoke/_body/checks.py: a use, its axis, the grid's axis or -1, and an offset.
  using Reach = std::tuple<std::size_t, unsigned, int, std::int64_t>;

  [[nodiscard]] detail::Box inner_box(const detail::Box& grid, std::span<const Access> uses) const;
  void run(const Functions& functions, const detail::LoopCall& call) const;
  void run_pieces(Entry entry, const detail::Box& box, const Functions& functions,
                  void* const* origins, std::byte* fold) const;
  [[noreturn]] void raise(const Functions& functions, const Fault& fault) const;
  void* gpu_kernel(bool has_rim, GpuContext& gpu, detail::LoopLaunch launch);

  std::string key_;
  std::string name_;
  std::vector<std::string> indices_;  ///< The names of the body's first parameters.
  std::vector<std::string> arrays_;
  std::vector<std::pair<std::string, std::string>> raised_;
  std::vector<Reach> reaches_;
  bool may_fault_;  ///< Even in the inner box.
  std::optional<Join> join_;
  std::optional<std::uint32_t> second_halo_;
  Entry fast_;
  Entry careful_;
  std::atomic<double> step_seconds_{brief_seconds};  ///< In sequential order, though only a guide.

  nb::object gpu_image_;
  std::mutex mutex_;  ///< Guards the images. No thread waits for it while it holds the GIL.
  std::map<std::tuple<int, bool, bool>, detail::KernelImage> images_;
};

}  // namespace yoke::python
