#include "bench/bench.hpp"

#include <algorithm>

namespace yoke::bench {
namespace {

void* grown(Buffer<std::byte>& buffer, Runtime& runtime, std::uint64_t bytes) {
  if (buffer.size() < bytes) {
    buffer = {};
    buffer = Buffer<std::byte>(runtime, bytes);
  }
  return buffer.data();
}

double best_of_two(const Runner& runner) { return std::min(time_once(runner), time_once(runner)); }

}  // namespace

Runner Job::runner(std::string name, Runtime& runtime, const RunOptions& options) const {
  return {std::move(name), [run = run, &runtime, options] { run(runtime, options); }, prepare,
          check, options.policy == Policy::automatic ? 2U : 1U};
}

Case make_case(const std::string& workload, DType dtype, Memory memory, std::uint64_t bytes,
               const std::string& detail) {
  return {
      workload + "/" + std::string(name(dtype)) + "/" + std::string(name(memory)) + "/" + detail,
      workload, dtype, bytes, memory};
}

Case make_array_case(const std::string& workload, DType dtype, std::uint64_t bytes,
                     const std::string& detail) {
  return {workload + "/" + std::string(name(dtype)) + "/array/" + detail,
          workload,
          dtype,
          bytes,
          Memory::pinned,
          true};
}

std::string size_text(std::uint64_t bytes) {
  return bytes < 1 << 20 ? std::to_string(bytes >> 10) + "KiB"
                         : std::to_string(bytes >> 20) + "MiB";
}

Bench::Bench(Settings settings, std::function<void(const std::vector<Row>&)> on_case)
    : settings_(std::move(settings)), on_case_(std::move(on_case)) {
  if (settings_.first_call.empty() && !owner_.gpus().empty()) gpu_ = make_gpu_peers();
}

Runtime& Bench::runtime(unsigned threads) {
  const auto [entry, made] = runtimes_.try_emplace(threads, RuntimeOptions{.threads = threads});
  if (made) entry->second.gpus();
  return entry->second;
}

bool Bench::wants(const Case& of) {
  runtimes_.clear();
  if (settings_.stopped() || (!gpu_ && of.memory == Memory::device)) return false;
  return settings_.filters.empty() ||
         std::ranges::any_of(settings_.filters, [&](const std::string& part) {
           return of.name.find(part) != std::string::npos;
         });
}

MutableView Bench::data(const Case& of, const Pattern& pattern) {
  if (of.memory == Memory::pageable && pageable_bytes_ < of.bytes) {
    pageable_.reset();
    pageable_.reset(::operator new(of.bytes));
    pageable_bytes_ = of.bytes;
  }
  void* data = of.memory == Memory::pageable ? pageable_.get() : grown(pinned_, owner_, of.bytes);
  pattern.fill(data, of.bytes);
  if (of.memory == Memory::device) {
    if (!device_ || device_->size() < of.bytes) device_.emplace(owner_, of.bytes);
    device_->upload({pinned_.data(), of.bytes});
    data = device_->data();
  }
  return {data, of.bytes / size_of(of.dtype), of.dtype, of.memory == Memory::device};
}

void* Bench::output(std::uint64_t bytes) { return grown(output_, owner_, bytes); }

std::vector<Runner> Bench::policies(const Case& of, const Job& job, unsigned threads) {
  std::vector runners{job.runner("auto", runtime(threads))};
  if (of.memory == Memory::device) return runners;
  runners.push_back(job.runner("cpu", runtime(threads), {.policy = Policy::cpu}));
  if (gpu_) runners.push_back(job.runner("gpu", runtime(threads), {.policy = Policy::gpu}));
  return runners;
}

// Starts from the split that the two sides' own times suggest, and walks downhill.
void Bench::add_best_static(std::vector<Runner>& runners, const Job& job, unsigned threads) {
  if (!gpu_) return;
  const auto split = [&](double alpha) {
    return job.runner("static-best", runtime(threads),
                      {.policy = Policy::static_split, .alpha = alpha});
  };
  constexpr double step = 0.05;
  const double cpu = best_of_two(runners.at(1));
  const double gpu = best_of_two(runners.at(2));
  double alpha = std::clamp(gpu / (cpu + gpu), step, 1 - step);
  double best = best_of_two(split(alpha));
  for (const double direction : {-step, step}) {
    if (best > far_behind * std::min(cpu, gpu)) break;
    const double start = alpha;
    while (alpha + direction > 0 && alpha + direction < 1) {
      const double seconds = best_of_two(split(alpha + direction));
      if (seconds >= best) break;
      best = seconds;
      alpha += direction;
    }
    if (alpha != start) break;
  }
  runners.push_back(split(alpha));
}

void Bench::run(const Case& of, const std::vector<Runner>& runners, double least_seconds) {
  add(measure(of, runners, {settings_.rounds, least_seconds, settings_.close_race_seconds}));
}

}  // namespace yoke::bench
