#include "mpi/sharded_host.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "mpi/dealer.hpp"

namespace yoke::mpi {
namespace {

// More shards let the ranks end closer together; larger ones spread a run's start over more work.
constexpr std::uint64_t shards_for_each_rank = 16;
constexpr std::uint64_t least_default_shard_bytes = 16 << 20;
constexpr std::uint64_t most_default_shard_bytes = 1 << 30;
// Bounds the memory of a rank, which may hold a partial result for each shard.
constexpr std::uint64_t most_shards = 1 << 24;
// A shard whose size is a power of two, and at least this, is a whole subtree of the float sum. The
// sum then has the same bits as in one process.
constexpr std::uint64_t least_shard_bytes = 16 << 10;

constexpr std::uint64_t largest_shard = std::uint64_t{1} << 48;

std::uint64_t choose_shard_size(View input, unsigned ranks, const plugin::Arguments& arguments) {
  const std::uint64_t size = size_of(input.dtype);
  const std::uint64_t wanted =
      arguments.has("--shard-size")
          ? arguments.whole("--shard-size", {1, largest_shard})
          : std::clamp(input.size / ranks / shards_for_each_rank, least_default_shard_bytes / size,
                       most_default_shard_bytes / size);
  return std::bit_ceil(
      std::max({wanted, least_shard_bytes / size, task_count(input.size, most_shards)}));
}

}  // namespace

ShardedHost::ShardedHost(World& world, const plugin::Command& command,
                         const plugin::Arguments& arguments, const cli::CommonOptions& options,
                         Runtime& runtime)
    : CommandHost(command, arguments, options, runtime, true),
      world_(world),
      run_(options.run),
      shard_size_(choose_shard_size(stream()->view(), world.size(), options.given)) {}

void ShardedHost::run_pass(const detail::Pass& pass) {
  if (alone_) return CommandHost::run_pass(pass);
  world_.together([] {});  // A rank that has failed on its way here will draw no shard.

  const View input = stream()->view();
  const auto elements_of = [&](std::uint64_t shard) {
    return items_of({shard, shard + 1}, shard_size_, input.size);
  };
  const Clock::time_point start = Clock::now();
  const auto work_on = [&](std::uint64_t shard) {
    restore();
    move_to(elements_of(shard).begin);
    RunOptions run = run_;
    run.read_input = stream()->reader(elements_of(shard));
    if (run.timeout) *run.timeout -= Clock::now() - start;
    pass.work(shard, {nullptr, elements_of(shard).size(), input.dtype}, run);
  };
  std::optional<cli::ProgressBar> bar;
  if (world_.is_root()) bar.emplace(pass.label, input.bytes().size);
  // Empty input is one empty shard, which gives the result that it would in a single process.
  const std::uint64_t shards = std::max<std::uint64_t>(task_count(input.size, shard_size_), 1);
  deal(world_, shards, work_on, [&](std::uint64_t shard) {
    if (bar) bar->advance(elements_of(shard).size() * size_of(input.dtype));
  });
  move_to(0);
  stream()->release_pages();
  world_.merge(pass.give, pass.take, pass.for_all);
}

}  // namespace yoke::mpi
