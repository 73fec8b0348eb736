// JitProgram in a build without CUDA: a workload that has one still runs on the CPU.
#include "yoke/jit.hpp"

namespace yoke {
namespace {

[[noreturn]] void refuse_to_compile() {
  throw Unsupported("this build of yoke has no CUDA, so it cannot compile a GPU body");
}

}  // namespace

std::string detail::nvrtc_file() { return {}; }

std::string detail::gpu_compiler_version() { refuse_to_compile(); }

detail::KernelImage detail::compile_loop_kernel(const JitSource& /*source*/,
                                                std::size_t /*body_size*/,
                                                const std::string& /*argument*/,
                                                LoopLaunch /*launch*/, int /*compute_capability*/) {
  refuse_to_compile();
}

std::string detail::compile_to_ptx(const std::string& /*text*/, int /*compute_capability*/) {
  refuse_to_compile();
}

void* detail::load_kernel(GpuContext& /*gpu*/, const KernelImage& /*image*/) {
  refuse_to_compile();
}

// NOLINTBEGIN(*-convert-member-functions-to-static, *-unnecessary-value-param)

JitProgram::JitProgram(JitSource /*source*/) {}

void JitProgram::compile(int /*compute_capability*/, std::size_t /*body_size*/,
                         detail::JitTarget /*target*/) const {
  refuse_to_compile();
}

void* JitProgram::load(GpuContext& /*gpu*/, std::size_t /*body_size*/,
                       detail::JitTarget /*target*/) const {
  refuse_to_compile();
}

// NOLINTEND(*-convert-member-functions-to-static, *-unnecessary-value-param)

}  // namespace yoke
