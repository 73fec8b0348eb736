// yoke study reduce: the strategies side by side, on data that is already on the GPU.
#include <fmt/format.h>

#include <random>

#include "study/comparison.hpp"
#include "yoke/buffer.hpp"
#include "yoke/reduce.hpp"

namespace yoke::study {
namespace {

/// In elements, ascending: the user's, or from 256 KiB up to 1 GiB where the GPU has room.
std::vector<std::uint64_t> reduce_sizes(const io::ReadOptions& data, DType dtype,
                                        const GpuInfo& gpu) {
  const std::uint64_t room = gpu.memory_bytes / size_of(dtype);
  if (data.rows || data.cols) throw InvalidArgument("study reduce takes --size, not a shape");
  if (data.size) {
    if (*data.size != 0 && *data.size <= room) return {*data.size};
    throw InvalidArgument(fmt::format("--size must be from 1 to the {} that the GPU holds", room));
  }
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t bytes = 1U << 18; bytes <= 1U << 30; bytes *= 8) {
    if (bytes <= gpu.memory_bytes / 4) sizes.push_back(bytes / size_of(dtype));
  }
  return sizes;
}

/// Whole numbers from 1 to 64. Their sum is exact in any order, so one lost element shows.
void fill_with_small_numbers(MutableView values, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  dispatch(values.dtype, [&]<class T>(T) {
    for (T& value : values.as<T>()) value = static_cast<T>(random() % 64 + 1);
  });
}

void time_strategies(const StudyRequest& request, Runtime& runtime, DType dtype, std::uint64_t size,
                     Comparison& comparison) {
  DeviceBuffer<std::byte> on_gpu(runtime, size * size_of(dtype));
  std::vector<std::byte> on_host(on_gpu.size());
  fill_with_small_numbers({on_host.data(), size, dtype}, request.options.data.seed);
  on_gpu.upload(on_host);
  const std::string expected = reference::reduce({on_host.data(), size, dtype}).text();

  RunOptions run = request.options.run;
  run.policy = Policy::gpu;
  run.alpha.reset();
  comparison.measure(request, size, [&](std::size_t i) {
    const ReduceOptions options{.strategy = all_reduce_strategies.at(i),
                                .task_size = request.options.task_size};
    const Clock::time_point begin = Clock::now();
    const Scalar sum = reduce(runtime, View{on_gpu.data(), size, dtype, true}, options, run).value;
    const std::chrono::duration<double> elapsed = Clock::now() - begin;
    if (sum.text() == expected) return elapsed.count();
    throw Error(fmt::format("{} summed {} elements to {}, not {}", name(options.strategy), size,
                            sum.text(), expected));
  });
}

}  // namespace

StudyResult reduce_study(const StudyRequest& request) {
  Runtime runtime(request.options.runtime);
  const GpuInfo gpu = require_real_gpu(runtime, "reduce");
  const DType dtype = request.options.data.read.dtype.value_or(DType::f32);

  Comparison comparison{
      .title = fmt::format("Summing {} in GPU memory, by strategy", name(dtype)),
      .subtitle = gpu.name + "; median, from the call to the result; every sum checked",
      .variant_name = "strategy",
      .size_name = "elements",
      .bytes_per_item = size_of(dtype)};
  for (const ReduceStrategy strategy : all_reduce_strategies) {
    comparison.variants.emplace_back(name(strategy));
  }
  for (const std::uint64_t size : reduce_sizes(request.options.data.read, dtype, gpu)) {
    time_strategies(request, runtime, dtype, size, comparison);
  }
  return comparison.report({{"study", "reduce"}, {"device", gpu.name}, {"dtype", name(dtype)}});
}

}  // namespace yoke::study
