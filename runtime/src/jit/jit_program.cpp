#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "jit/nvrtc.hpp"
#include "jit/translation_unit.hpp"
#include "yoke/check_cuda.hpp"
#include "yoke/jit.hpp"

namespace yoke {
namespace detail {

/// One source, and what it has been compiled to.
class JitCompilations {
 public:
  explicit JitCompilations(JitSource source) : source_(std::move(source)) {}

  const KernelImage& image(int compute_capability, std::size_t body_size, JitTarget target) {
    const std::string kernel = kernel_name(target);
    // Held while compiling, so that a second GPU of one kind waits for the first one's image.
    const std::scoped_lock lock(mutex_);
    const std::tuple key(compute_capability, body_size, kernel);
    if (const auto found = images_.find(key); found != images_.end()) return found->second;
    KernelImage image =
        compile_with_nvrtc(translation_unit(source_, body_size, kernel), compute_capability);
    return images_.emplace(key, std::move(image)).first->second;
  }

 private:
  JitSource source_;
  std::mutex mutex_;
  std::map<std::tuple<int, std::size_t, std::string>, KernelImage> images_;
};

namespace {

/// The images on one GPU. They are kept by content, so a kernel outlives its JitProgram, and a
/// program that is made anew for each run is loaded only once.
class LoadedImages {
 public:
  cudaKernel_t kernel(const KernelImage& image) {
    auto& [code, library] = *libraries_.try_emplace(image.code).first;
    if (!library) {
      cudaLibrary_t loaded = nullptr;
      check_cuda(
          cudaLibraryLoadData(&loaded, code.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0),
          "cudaLibraryLoadData");
      library.reset(loaded);
    }
    cudaKernel_t kernel = nullptr;
    check_cuda(cudaLibraryGetKernel(&kernel, library.get(), image.symbol.c_str()),
               "cudaLibraryGetKernel");
    return kernel;
  }

 private:
  struct Unload {
    void operator()(cudaLibrary_t library) const { cudaLibraryUnload(library); }
  };

  std::map<std::string, std::unique_ptr<std::remove_pointer_t<cudaLibrary_t>, Unload>> libraries_;
};

}  // namespace

KernelImage compile_loop_kernel(const JitSource& source, std::size_t body_size,
                                const std::string& argument, LoopLaunch launch,
                                int compute_capability) {
  return compile_with_nvrtc(translation_unit(source, body_size, kernel_name(argument, launch)),
                            compute_capability);
}

void* load_kernel(GpuContext& gpu, const KernelImage& image) {
  return gpu.cached<LoadedImages>().kernel(image);
}

}  // namespace detail

JitProgram::JitProgram(JitSource source)
    : compilations_(std::make_shared<detail::JitCompilations>(std::move(source))) {}

void JitProgram::compile(int compute_capability, std::size_t body_size,
                         detail::JitTarget target) const {
  compilations_->image(compute_capability, body_size, target);
}

void* JitProgram::load(GpuContext& gpu, std::size_t body_size, detail::JitTarget target) const {
  const detail::KernelImage& image =
      compilations_->image(gpu.info().compute_capability, body_size, target);
  return detail::load_kernel(gpu, image);
}

}  // namespace yoke
