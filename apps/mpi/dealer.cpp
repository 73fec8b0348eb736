// The counter is served by messages. With MPI_Fetch_and_op, on a network without atomics of its
// own, a draw would wait until the counter's rank had finished a shard and called MPI again.
#include "mpi/dealer.hpp"

#include <mpi.h>

#include <atomic>
#include <future>
#include <vector>

namespace yoke::mpi {
namespace {

enum Tag : std::uint8_t { draw_tag, give_up_tag, shard_tag };

/// Any number from `shards` on means that there are no more.
class ShardCounter {
 public:
  explicit ShardCounter(std::uint64_t shards) : shards_(shards) {}

  // Relaxed, in both: the counter publishes nothing but itself.
  std::uint64_t draw() { return next_.fetch_add(1, std::memory_order_relaxed); }
  void close() { next_.store(shards_, std::memory_order_relaxed); }

 private:
  std::uint64_t shards_;
  std::atomic<std::uint64_t> next_{0};
};

MPI_Status await_message(int source, int tag) {
  MPI_Status status{};
  nap_until([&] {
    int arrived = 0;
    MPI_Iprobe(source, tag, MPI_COMM_WORLD, &arrived, &status);
    return arrived != 0;
  });
  return status;
}

/// Returns when every other rank has drawn its last, or given up.
void serve(unsigned ranks, ShardCounter& counter, std::uint64_t shards,
           const ShardAction& finished) {
  std::vector<std::uint64_t> in_hand(ranks, shards);
  for (unsigned drawing = ranks - 1; drawing > 0;) {
    const MPI_Status request = await_message(MPI_ANY_SOURCE, MPI_ANY_TAG);
    const int rank = request.MPI_SOURCE;
    MPI_Recv(nullptr, 0, MPI_BYTE, rank, request.MPI_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    std::uint64_t& shard = in_hand[rank];
    if (request.MPI_TAG == give_up_tag) {
      counter.close();
      shard = shards;
    } else {
      if (shard < shards) finished(shard);
      shard = counter.draw();
      MPI_Send(&shard, 1, MPI_UINT64_T, rank, shard_tag, MPI_COMM_WORLD);
    }
    if (shard >= shards) --drawing;
  }
}

void work_on_root(const World& world, std::uint64_t shards, const ShardAction& work,
                  const ShardAction& finished) {
  ShardCounter counter(shards);
  const auto take_share = [&] {
    try {
      for (std::uint64_t shard = counter.draw(); shard < shards; shard = counter.draw()) {
        work(shard);
        finished(shard);
      }
    } catch (...) {
      counter.close();
      throw;
    }
  };
  // If no thread can be started, the root runs its own work later, and serves the other ranks
  // first.
  std::future<void> share = std::async(std::launch::async | std::launch::deferred, take_share);
  serve(world.size(), counter, shards, finished);
  share.get();
}

std::uint64_t draw_from_root() {
  MPI_Send(nullptr, 0, MPI_BYTE, 0, draw_tag, MPI_COMM_WORLD);
  await_message(0, shard_tag);
  std::uint64_t shard = 0;
  MPI_Recv(&shard, 1, MPI_UINT64_T, 0, shard_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return shard;
}

void work_for_root(std::uint64_t shards, const ShardAction& work) {
  try {
    for (std::uint64_t shard = draw_from_root(); shard < shards; shard = draw_from_root()) {
      work(shard);
    }
  } catch (...) {
    MPI_Send(nullptr, 0, MPI_BYTE, 0, give_up_tag, MPI_COMM_WORLD);
    throw;
  }
}

}  // namespace

void deal(World& world, std::uint64_t shards, const ShardAction& work,
          const ShardAction& finished) {
  world.together([&] {
    if (world.is_root()) {
      work_on_root(world, shards, work, finished);
    } else {
      work_for_root(shards, work);
    }
  });
}

}  // namespace yoke::mpi
