#include "mpi/rank.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "framework/data/progress.hpp"
#include "framework/run/run_command.hpp"
#include "mpi/dealer.hpp"

namespace yoke::mpi {
namespace {

// More shards let the ranks end closer together; larger ones spread a run's start over more work.
constexpr std::uint64_t shards_for_each_rank = 16;
constexpr std::uint64_t least_default_shard_bytes = 16 << 20;
constexpr std::uint64_t most_default_shard_bytes = 1 << 30;
// The root holds a partial result for each.
constexpr std::uint64_t most_shards = 1 << 24;
// A power of two from this size up is a subtree of the float sum.
constexpr std::uint64_t least_shard_bytes = 16 << 10;

std::uint64_t choose_shard_size(View input, unsigned ranks, std::uint64_t asked) {
  const std::uint64_t size = size_of(input.dtype);
  const std::uint64_t usual =
      std::clamp(input.size / ranks / shards_for_each_rank, least_default_shard_bytes / size,
                 most_default_shard_bytes / size);
  return std::bit_ceil(std::max(
      {asked != 0 ? asked : usual, least_shard_bytes / size, task_count(input.size, most_shards)}));
}

}  // namespace

Rank::Rank(World& world, const cli::CommonOptions& options, const cli::Source& source,
           std::uint64_t shard_size)
    : world_(world),
      run_(options.run),
      runtime_(options.runtime),
      files_(source.files),
      shard_size_(choose_shard_size(files_.view(), world.size(), shard_size)) {
  cli::start_gpus_if_wanted(runtime_, options);
}

// Empty input is one empty shard, which gives the result that it would in a single process.
std::uint64_t Rank::shards() const {
  return std::max<std::uint64_t>(task_count(files_.view().size, shard_size_), 1);
}

void Rank::pass(const std::string& label, const std::function<void(Shard)>& work) {
  const View input = files_.view();
  const auto elements_of = [&](std::uint64_t shard) {
    return items_of({shard, shard + 1}, shard_size_, input.size);
  };
  const Clock::time_point start = Clock::now();
  const auto work_on = [&](std::uint64_t index) {
    const Range elements = elements_of(index);
    Shard shard{index, {nullptr, elements.size(), input.dtype}, reading(elements)};
    if (shard.run.timeout) *shard.run.timeout -= Clock::now() - start;
    work(std::move(shard));
  };
  std::optional<stream::ProgressBar> bar;
  if (world_.is_root()) bar.emplace(label, input.bytes().size);
  deal(world_, shards(), work_on, [&](std::uint64_t shard) {
    if (bar) bar->advance(elements_of(shard).size() * size_of(input.dtype));
  });
  files_.forget();
}

RunOptions Rank::reading(Range elements) {
  RunOptions run = run_;
  run.read_input = files_.reader(elements);
  return run;
}

}  // namespace yoke::mpi
