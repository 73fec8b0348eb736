#include "mpi/world.hpp"

#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <new>
#include <thread>

#include "mpi/packet.hpp"

namespace yoke::mpi {
namespace {

// A shorter nap answers a rank sooner, but interrupts the workers more often.
constexpr std::chrono::microseconds nap{100};

struct Failure {
  bool bad_input = false;
  std::string cause{};  ///< Empty if there was none.
};

Failure attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const InvalidArgument& error) {
    return {true, error.what()};
  } catch (const std::bad_alloc&) {
    return {false, "out of memory"};
  } catch (const std::exception& error) {
    return {false, error.what()};
  }
  return {};
}

void wait_for_all() {
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  nap_until([&] {
    int done = 0;
    MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    return done != 0;
  });
}

/// Where each rank's bytes go in one buffer.
struct Spread {
  Spread(const std::string& own, unsigned ranks) : sizes(ranks) {
    constexpr std::size_t most = std::numeric_limits<int>::max();
    const auto size = static_cast<int>(std::min(own.size(), most));
    MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD);
    for (const int each : sizes) {
      starts.push_back(static_cast<int>(total));
      total += each;
      if (total >= most) throw Error("the ranks' results pass the 2 GiB that MPI can gather");
    }
  }

  [[nodiscard]] std::vector<std::string> split(const std::string& all) const {
    std::vector<std::string> parts(sizes.size());
    for (std::size_t rank = 0; rank < parts.size(); ++rank) {
      parts[rank] = all.substr(starts[rank], sizes[rank]);
    }
    return parts;
  }

  std::vector<int> sizes;
  std::vector<int> starts;
  std::size_t total = 0;
};

}  // namespace

void nap_until(const std::function<bool()>& ready) {
  while (!ready()) std::this_thread::sleep_for(nap);
}

World::World() {
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
  int number = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &number);
  rank_ = number;
  MPI_Comm_size(MPI_COMM_WORLD, &number);
  size_ = number;
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  MPI_Get_processor_name(name.data(), &number);
  host_.assign(name.data(), number);
  if (threading < MPI_THREAD_FUNNELED) abort("this MPI library does not allow threads");
}

World::~World() { MPI_Finalize(); }

std::vector<std::string> World::exchange(const std::string& own) const {
  const Spread spread(own, size_);
  std::string all(spread.total, '\0');
  MPI_Allgatherv(own.data(), spread.sizes[rank_], MPI_BYTE, all.data(), spread.sizes.data(),
                 spread.starts.data(), MPI_BYTE, MPI_COMM_WORLD);
  return spread.split(all);
}

std::vector<std::string> World::gather(const std::string& own) const {
  const Spread spread(own, size_);
  std::string all(is_root() ? spread.total : 0, '\0');
  MPI_Gatherv(own.data(), spread.sizes[rank_], MPI_BYTE, all.data(), spread.sizes.data(),
              spread.starts.data(), MPI_BYTE, 0, MPI_COMM_WORLD);
  return is_root() ? spread.split(all) : std::vector<std::string>{};
}

void World::add_up(std::span<std::uint64_t> counts) const {
  MPI_Reduce(is_root() ? MPI_IN_PLACE : counts.data(), is_root() ? counts.data() : nullptr,
             static_cast<int>(counts.size()), MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
}

void World::together(const std::function<void()>& step) {
  const Failure own = attempt(step);
  wait_for_all();
  Failure first;
  std::string blamed;
  unsigned alike = 0;
  for (std::string_view packet :
       exchange(own.cause.empty() ? "" : pack(own.bad_input, own.cause, blame(own.cause)))) {
    if (packet.empty()) continue;
    Failure other;
    unpack(packet, other.bad_input, other.cause);
    if (alike == 0) {
      first = other;
      unpack(packet, blamed);
    }
    if (other.cause == first.cause) ++alike;
  }
  if (alike == 0) return;
  failed_together_ = true;
  const std::string& message = alike == size_ ? first.cause : blamed;
  if (first.bad_input) throw InvalidArgument(message);
  throw Error(message);
}

void World::abort(const std::string& cause) const {
  static_cast<void>(std::fputs(("yoke: " + blame(cause) + '\n').c_str(), stderr));
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

std::string World::blame(const std::string& cause) const {
  return fmt::format("rank {} on {}: {}", rank_, host_, cause);
}

}  // namespace yoke::mpi
