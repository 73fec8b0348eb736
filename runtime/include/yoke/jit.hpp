// Compiles a GPU body from text while the program runs, so that g++ alone can build a workload.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include "yoke/algorithm.hpp"

namespace yoke {

namespace detail {
class JitCompilations;
template <class Body>
struct JitBody;

/// Which kernel to make of a body type.
struct JitTarget {
  const std::type_info* loop_kernel = nullptr;  ///< A pointer to one, if the body is a loop's.
  LoopLaunch launch = LoopLaunch::by_task;
};

struct KernelImage {
  std::string code;    ///< A cubin; or PTX, for a GPU that is newer than NVRTC.
  std::string symbol;  ///< The kernel's name in it.
};
}  // namespace detail

/// The message holds the compiler's diagnostics. Unlike a GpuError it fails a run under every
/// policy: the CPU does not take over.
class CompileError : public Error {
 public:
  using Error::Error;
};

struct JitHeader {
  std::string name;  ///< As an #include spells it.
  std::string text;
};

struct JitSource {
  /// The type of the body, such as "Scale" or "mine::Sum<float>": a loop's, or one that
  /// <yoke/kernel.cuh> describes.
  std::string body_type{};
  /// Where `text` starts, for diagnostics.
  std::string file = "kernel.cu";
  unsigned line = 1;
  /// CUDA C++20. <yoke/block.cuh>, <yoke/collective.cuh>, <yoke/tile.hpp>, <cstdint> and <cstddef>
  /// are included already.
  std::string text{};
  std::vector<JitHeader> headers{};
  std::vector<std::string> options{};  ///< For NVRTC, such as "-DWIDTH=4" or "-I/my/headers".
};

// The steps of a JitProgram, for a caller that keeps the images itself.
namespace detail {
/// The name of NVRTC's library. It is empty in a build without CUDA.
std::string nvrtc_file();
/// That of NVRTC. Throws Error, with the reason, if there is none.
std::string gpu_compiler_version();
/// `argument` spells a LoopKernel.
KernelImage compile_loop_kernel(const JitSource& source, std::size_t body_size,
                                const std::string& argument, LoopLaunch launch,
                                int compute_capability);
/// For CUDA C++ that includes nothing.
std::string compile_to_ptx(const std::string& text, int compute_capability);
/// Gives a cudaKernel_t, which lasts as long as the GPU's runtime.
void* load_kernel(GpuContext& gpu, const KernelImage& image);
}  // namespace detail

/// Compiles its source when first used, once for each compute capability. Copies share what has
/// been compiled, and any thread may use one.
class JitProgram {
 public:
  explicit JitProgram(JitSource source);

  /// The GPU body, for a workload's gpu(). `body` is a host struct with the layout of the source's
  /// body type, and gives it its value. Throws CompileError if the source is wrong or the two
  /// differ in size, and GpuError if NVRTC cannot be loaded.
  template <class Body>
    requires std::is_trivially_copyable_v<Body>
  [[nodiscard]] Kernel kernel(GpuContext& gpu, const Body& body, KernelShape shape = {}) const {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(&body, 1));
    return {detail::KernelCode{load(gpu, sizeof(Body), {}), {bytes.begin(), bytes.end()}}, shape};
  }

  /// Compiles now, and throws what kernel() would. It needs no GPU, so it finds the errors that a
  /// run on the CPU alone never meets. Throws Unsupported in a build without CUDA.
  template <class Body>
  void check(int compute_capability = 75) const {
    compile(compute_capability, sizeof(Body), {});
  }

  /// A body for for_each or transform_reduce. The CPU calls `on_cpu`, and a GPU calls the source's
  /// body type, which has its layout and is given its value.
  template <class Body>
    requires std::is_trivially_copyable_v<Body>
  [[nodiscard]] detail::JitBody<Body> body(const Body& on_cpu) const {
    return {on_cpu, *this};
  }

  /// As the other check, for such a body in a for_each with this grid and these uses.
  template <class Body, unsigned Rank, class... Handles>
  void check(Grid<Rank> /*grid*/, const detail::Uses<Handles...>& /*uses*/,
             int compute_capability = 75) const {
    using detail::NoValue;
    using Code = detail::LoopKernel<Rank, NoValue, NoValue, detail::BodyInText, Handles...>;
    compile(compute_capability, sizeof(Body), {&typeid(Code*), detail::LoopLaunch::striding});
  }

 private:
  template <class Body>
  friend struct detail::JitBody;

  void compile(int compute_capability, std::size_t body_size, detail::JitTarget target) const;
  [[nodiscard]] void* load(GpuContext& gpu, std::size_t body_size, detail::JitTarget target) const;

  std::shared_ptr<detail::JitCompilations> compilations_;
};

template <class Body>
struct detail::JitBody : Body {
  using OnCpu = Body;

  JitProgram program;

  [[nodiscard]] auto gpu_entry(const std::type_info& kernel) const {
    return [text = program, &kernel](GpuContext& gpu, LoopLaunch launch) {
      return text.load(gpu, sizeof(Body), {&kernel, launch});
    };
  }
};

}  // namespace yoke
