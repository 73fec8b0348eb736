// Compiles a GPU body from text while the program runs, so that g++ alone can build a workload.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "yoke/error.hpp"
#include "yoke/gpu.hpp"

namespace yoke {

namespace detail {
class JitCompilations;
}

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
  /// The type of the body, such as "Scale" or "mine::Sum<float>". <yoke/kernel.cuh> describes one.
  std::string body_type{};
  /// Where `text` starts, for diagnostics.
  std::string file = "kernel.cu";
  unsigned line = 1;
  /// CUDA C++20. <yoke/block.cuh>, <cstdint> and <cstddef> are included already, and
  /// <yoke/collective.cuh> is there to include.
  std::string text{};
  std::vector<JitHeader> headers{};
  std::vector<std::string> options{};  ///< For NVRTC, such as "-DWIDTH=4" or "-I/my/headers".
};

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
    return {detail::KernelCode{load(gpu, sizeof(Body)), {bytes.begin(), bytes.end()}}, shape};
  }

  /// Compiles now, and throws what kernel() would. It needs no GPU, so it finds the errors that a
  /// run on the CPU alone never meets. Throws Unsupported in a build without CUDA.
  template <class Body>
  void check(int compute_capability = 75) const {
    compile(compute_capability, sizeof(Body));
  }

 private:
  void compile(int compute_capability, std::size_t body_size) const;
  [[nodiscard]] void* load(GpuContext& gpu, std::size_t body_size) const;

  std::shared_ptr<detail::JitCompilations> compilations_;
};

}  // namespace yoke
