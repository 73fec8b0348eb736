// A CPU and GPU workload that g++ alone builds: it finds the longest Collatz chain below a million.
#include <algorithm>
#include <cstdint>
#include <iostream>

#include "yoke/jit.hpp"
#include "yoke/yoke.hpp"

namespace {

constexpr std::uint64_t task_size = 4096;

/// The host's twin of CountSteps.
struct Arguments {
  std::uint32_t* steps;
  std::uint64_t size;
  std::uint64_t task_size;
};

yoke::JitSource kernel_source() {
  return {.body_type = "CountSteps", .file = __FILE__, .line = __LINE__ + 1, .text = R"(
    struct CountSteps {
      std::uint32_t* steps;
      std::uint64_t size;
      std::uint64_t task_size;

      __device__ void operator()(yoke::Block& block) const {
        const yoke::Range own = yoke::items_of({block.task(), block.task() + 1}, task_size, size);
        for (std::uint64_t start = own.begin + threadIdx.x; start < own.end; start += blockDim.x) {
          std::uint32_t count = 0;
          for (std::uint64_t n = start; n > 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++count;
          steps[start] = count;
        }
      }
    };)"};
}

struct Collatz {
  std::span<std::uint32_t> steps;
  yoke::JitProgram program{kernel_source()};

  [[nodiscard]] yoke::Plan plan() const {
    return {.name = "collatz",
            .tasks = yoke::task_count(steps.size(), task_size),
            .task_bytes = task_size * sizeof(std::uint32_t),
            .shared = {yoke::bytes_of(steps)},
            .repeatable = true};
  }

  void cpu(const yoke::Claim& claim) const {
    const yoke::Range own = yoke::items_of(claim.tasks(), task_size, steps.size());
    for (std::uint64_t start = own.begin; start < own.end; ++start) {
      std::uint32_t count = 0;
      for (std::uint64_t n = start; n > 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++count;
      steps[start] = count;
    }
  }

  yoke::Kernel gpu(yoke::GpuContext& context) const {
    return program.kernel(context, Arguments{steps.data(), steps.size(), task_size});
  }
};

}  // namespace

int main() try {
  yoke::Runtime runtime;
  yoke::Buffer<std::uint32_t> steps(runtime, 1'000'000);
  const Collatz collatz{steps};
  // Reports a mistake in the kernel even on a machine with no GPU.
  if (yoke::built_with_cuda) collatz.program.check<Arguments>();

  const yoke::Report report = runtime.run(collatz, {.policy = yoke::Policy::dynamic});
  const std::uint32_t* longest = std::ranges::max_element(steps);
  std::cout << longest - steps.data() << " takes " << *longest << " steps\n"
            << "tasks: " << report.tasks.cpu << " on the CPU, " << report.tasks.gpu
            << " on the GPU (" << report.device << ")\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
