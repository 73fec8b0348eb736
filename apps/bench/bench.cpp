#include "bench/bench.hpp"

#include <algorithm>

#include "bench/output.hpp"

namespace yoke::bench {
namespace {

void* grown(Buffer<std::byte>& buffer, Runtime& runtime, std::uint64_t bytes) {
  if (buffer.size() < bytes) {
    buffer = {};
    buffer = Buffer<std::byte>(runtime, bytes);
  }
  return buffer.data();
}

}  // namespace

Runner Problem::runner(std::string name, Runtime& runtime, const RunOptions& options) {
  Runner made =
      peer(std::move(name), [this, &runtime, options] { chosen_ = run(runtime, options); });
  if (options.policy != Policy::automatic) return made;
  made.warm_ups = 2;
  made.choice = [this] { return std::string(yoke::name(chosen_)); };
  return made;
}

Runner Problem::peer(std::string name, std::function<void()> call) {
  return {std::move(name), std::move(call), [this] { prepare(); }, [this] { return check(); }};
}

std::string size_text(std::uint64_t bytes) {
  return bytes < 1 << 20 ? std::to_string(bytes >> 10) + "KiB"
                         : std::to_string(bytes >> 20) + "MiB";
}

Bench::Bench(Settings settings) : settings_(std::move(settings)) {
  if (settings_.first_call.empty() && !owner_.gpus().empty()) gpu_ = make_gpu_peers();
}

Runtime& Bench::runtime(unsigned threads) {
  const auto [entry, made] = runtimes_.try_emplace(threads, RuntimeOptions{.threads = threads});
  if (made) entry->second.gpus();
  return entry->second;
}

bool Bench::wants(const Case& of) {
  runtimes_.clear();
  if (interrupted || (!gpu_ && of.memory == Memory::device)) return false;
  return settings_.filters.empty() ||
         std::ranges::any_of(settings_.filters, [&](const std::string& part) {
           return of.name().find(part) != std::string::npos;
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

std::vector<Runner> Bench::policies(const Case& of, Problem& problem, unsigned threads) {
  std::vector runners{problem.runner("auto", runtime(threads))};
  if (of.memory == Memory::device) return runners;
  runners.push_back(problem.runner("cpu", runtime(threads), {.policy = Policy::cpu}));
  if (gpu_) runners.push_back(problem.runner("gpu", runtime(threads), {.policy = Policy::gpu}));
  return runners;
}

void Bench::run(const Case& of, std::vector<Runner> runners, double least_seconds) {
  // A peer gets as many warm-ups as yoke, which is the first runner.
  for (Runner& runner : runners) {
    if (runner.name.starts_with("peer:")) runner.warm_ups = runners.front().warm_ups;
  }
  add(measure(of, runners, {settings_.rounds, least_seconds, settings_.close_race_seconds}));
}

void Bench::add(const std::vector<Row>& rows) {
  std::fputs(as_text(rows).c_str(), table());
  std::fflush(table());
  rows_.insert(rows_.end(), rows.begin(), rows.end());
}

}  // namespace yoke::bench
