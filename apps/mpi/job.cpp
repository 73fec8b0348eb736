#include "mpi/job.hpp"

#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "commands/hist.hpp"
#include "commands/reduce.hpp"
#include "framework/data/reference.hpp"
#include "mpi/packet.hpp"

namespace yoke::mpi {
namespace {

Interval extent_of_all(Rank& rank) {
  std::string own;
  rank.pass("range", [&](const Shard& shard) {
    if (shard.view.size != 0) own += pack(extent(rank.runtime(), shard.view, shard.run));
  });
  std::vector<double> bounds;
  for (std::string_view packet : rank.world().exchange(own)) {
    while (!packet.empty()) unpack(packet, bounds.emplace_back());
  }
  return extent(rank.runtime(), bounds, {.policy = Policy::cpu});
}

class HistJob final : public Job {
 public:
  HistJob(const HistogramOptions& options, DType dtype) : options_(options), dtype_(dtype) {
    if (options.split == Split::output) {
      throw InvalidArgument("--split output needs all samples in memory, so yoke-mpi lacks it");
    }
  }

  [[nodiscard]] std::string definition() const override {
    return pack(options_.bins) + (options_.range ? pack(*options_.range) : "");
  }

  void prepare(Rank& rank) override {
    if (!options_.range) {
      const Clock::time_point start = Clock::now();
      options_.extent = extent_of_all(rank);
      extent_seconds_ = std::chrono::duration<double>(Clock::now() - start).count();
    }
    rank.world().together([&] { part_ = no_counts(); });
  }

  Report run(Runtime& runtime, const Shard& shard) override {
    const HistogramRun counted = histogram(runtime, shard.view, options_, shard.run);
    stream::add_counts(part_, counted);
    return counted.report;
  }

  void join(const World& world) override {
    whole_ = std::exchange(part_, no_counts());
    world.add_up(whole_.counts);
    for (std::uint64_t* outside : {&whole_.below, &whole_.above, &whole_.nan}) {
      world.add_up({outside, 1});
    }
  }

  plugin::Result result() override { return cli::histogram_result(whole_, extent_seconds_); }

  std::string mismatch(const Shard& whole) override {
    if (!expected_) expected_ = stream::reference_histogram(whole.view, options_, whole.run);
    return cli::histogram_mismatch(whole_, *expected_);
  }

 private:
  [[nodiscard]] HistogramResult no_counts() const {
    return Histogram({nullptr, 0, dtype_}, options_).result();
  }

  HistogramOptions options_;
  DType dtype_;
  std::optional<double> extent_seconds_;
  HistogramResult part_;
  HistogramResult whole_;
  std::optional<HistogramResult> expected_;
};

class ReduceJob final : public Job {
 public:
  explicit ReduceJob(const ReduceOptions& options) : options_(options) {}

  [[nodiscard]] std::string definition() const override {
    return pack(options_.op, options_.strategy);
  }

  Report run(Runtime& runtime, const Shard& shard) override {
    Reduction reduction(shard.view, options_);
    Report report = runtime.run(reduction, shard.run);
    part_ += pack(shard.index, reduction.partial());
    return report;
  }

  // In the order of the shards, whichever rank had them, so that a float sum keeps its bits.
  void join(const World& world) override {
    std::vector<ReducePartial> partials;
    for (std::string_view packet : world.gather(std::exchange(part_, {}))) {
      while (!packet.empty()) {
        std::uint64_t shard = 0;
        unpack(packet, shard);
        if (shard >= partials.size()) partials.resize(shard + 1);
        unpack(packet, partials[shard]);
      }
    }
    if (world.is_root()) whole_ = combine(partials);
  }

  plugin::Result result() override { return cli::reduce_result(whole_, element_); }

  std::string mismatch(const Shard& whole) override {
    return cli::streamed_reduce_mismatch(whole_.value(), whole.view, options_, whole.run);
  }

 private:
  ReduceOptions options_;
  std::string part_;  ///< Each shard's index and partial result, packed.
  ReducePartial whole_;
  std::uint64_t element_ = 0;
};

}  // namespace

std::unique_ptr<Job> make_job(const std::string& command, const plugin::Arguments& arguments,
                              const plugin::Layout& input, std::uint64_t task_size) {
  if (command == "reduce") {
    return std::make_unique<ReduceJob>(cli::reduce_options(arguments, input.size, task_size));
  }
  return std::make_unique<HistJob>(cli::histogram_options(arguments, input.dtype, task_size),
                                   input.dtype);
}

}  // namespace yoke::mpi
