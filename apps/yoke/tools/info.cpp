#include "tools/info.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "sdk/run/json.hpp"

namespace yoke::cli {
namespace {

std::string cpu_model() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "unknown model";
}

double in_gib(std::uint64_t bytes) { return static_cast<double>(bytes) / (1 << 30); }

std::string gpu_lines(const GpuInfo& gpu) {
  if (gpu.id < 0) return "GPU   emulated: host threads that follow the GPU's protocol\n";
  return fmt::format(
      "GPU {} {}, sm_{}, {} multiprocessors, {:.1f} GiB\n"
      "link  mapped host memory, {} copy engines, read-modify-write across it is {}\n",
      gpu.id, gpu.name, gpu.compute_capability, gpu.multiprocessors, in_gib(gpu.memory_bytes),
      gpu.copy_engines, gpu.host_native_atomics ? "atomic" : "not atomic");
}

std::string machine_text(Runtime& runtime, std::uint64_t memory_bytes) {
  std::string text = fmt::format("yoke  {}, built {} CUDA\nCPU   {}, {} threads, {:.1f} GiB\n",
                                 version, built_with_cuda ? "with" : "without", cpu_model(),
                                 runtime.threads(), in_gib(memory_bytes));
  for (const GpuInfo& gpu : runtime.gpus()) text += gpu_lines(gpu);
  if (runtime.gpus().empty()) text += "GPU   none: " + runtime.why_no_gpu() + '\n';
  return text;
}

std::string machine_json(Runtime& runtime, std::uint64_t memory_bytes) {
  Json gpus = Json::array();
  for (const GpuInfo& gpu : runtime.gpus()) {
    gpus.push_back(Json{{"name", gpu.name},
                        {"id", gpu.id},
                        {"compute_capability", gpu.compute_capability},
                        {"multiprocessors", gpu.multiprocessors},
                        {"memory_bytes", gpu.memory_bytes},
                        {"copy_engines", gpu.copy_engines},
                        {"host_native_atomics", gpu.host_native_atomics}});
  }
  Json json{
      {"version", version},
      {"built_with_cuda", built_with_cuda},
      {"cpu",
       {{"name", cpu_model()}, {"threads", runtime.threads()}, {"memory_bytes", memory_bytes}}},
      {"gpus", gpus}};
  if (gpus.empty()) json["why_no_gpu"] = runtime.why_no_gpu();
  return json_line(json);
}

}  // namespace

Reply run_info(const CommonOptions& options) {
  Runtime runtime(options.runtime);
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return {options.json ? machine_json(runtime, memory) : machine_text(runtime, memory)};
}

}  // namespace yoke::cli
