#include "mpi/world.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <thread>
#include "sdk/program/main.hpp"

namespace yoke::mpi {
namespace {

// A shorter nap answers a rank sooner, but interrupts the workers more often.
constexpr std::chrono::microseconds nap{100};

using cli::attempt;
using cli::Failure;

[[noreturn]] void rethrow(const Failure& failure) {
  if (failure.status == cli::exit_bad_usage) throw InvalidArgument(failure.cause);
  throw Error(failure.cause);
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

// The dealer's messages have lower tags.
constexpr int merge_tag = 100;

int message_size(std::size_t bytes) {
  if (bytes < std::numeric_limits<int>::max()) return static_cast<int>(bytes);
  throw Error("the ranks' results pass the 2 GiB that MPI can send");
}

std::string receive(int source) {
  MPI_Status status{};
  MPI_Probe(source, merge_tag, MPI_COMM_WORLD, &status);
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  std::string bytes(size, '\0');
  MPI_Recv(bytes.data(), size, MPI_BYTE, source, merge_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return bytes;
}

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
  const int size = message_size(own.size());
  std::vector<int> sizes(size_);
  MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts{0};
  for (const int each : sizes)
    starts.push_back(message_size(std::size_t{0} + starts.back() + each));
  std::string all(starts.back(), '\0');
  MPI_Allgatherv(own.data(), size, MPI_BYTE, all.data(), sizes.data(), starts.data(), MPI_BYTE,
                 MPI_COMM_WORLD);
  std::vector<std::string> parts(size_);
  for (unsigned rank = 0; rank < size_; ++rank) parts[rank] = all.substr(starts[rank], sizes[rank]);
  return parts;
}

// Up a binomial tree, so that no rank holds more than two others' results at once.
void World::merge(const std::function<std::string()>& give,
                  const std::function<void(std::string_view)>& take, bool for_all) const {
  if (size_ == 1) return;
  const Failure failure = attempt([&] {
    unsigned gap = 1;
    for (; gap < size_ && (rank_ & gap) == 0; gap *= 2) {
      if (rank_ + gap < size_) take(receive(static_cast<int>(rank_ + gap)));
    }
    if (is_root() && !for_all) return;
    std::string bytes = give();
    int size = message_size(bytes.size());
    if (!is_root()) {
      MPI_Send(bytes.data(), size, MPI_BYTE, static_cast<int>(rank_ - gap), merge_tag,
               MPI_COMM_WORLD);
    }
    if (!for_all) return;
    MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
    bytes.resize(size);
    MPI_Bcast(bytes.data(), size, MPI_BYTE, 0, MPI_COMM_WORLD);
    take(bytes);
  });
  if (failure.status != 0) abort(failure.cause, failure.status);
}

void World::together(const std::function<void()>& step) {
  const Failure own = attempt(step);
  if (failed_together_) rethrow(own);  // An inner call has told all the ranks already.
  wait_for_all();
  Failure first;
  std::string blamed;
  unsigned alike = 0;
  for (std::string_view packet :
       exchange(own.status == 0 ? "" : pack(own.status, own.cause, blame(own.cause)))) {
    if (packet.empty()) continue;
    Failure other;
    unpack(packet, other.status, other.cause);
    if (alike == 0) {
      first = other;
      unpack(packet, blamed);
    }
    if (other.cause == first.cause) ++alike;
  }
  if (alike == 0) return;
  failed_together_ = true;
  if (alike != size_) first.cause = blamed;
  rethrow(first);
}

void World::require_same(const std::string& own, const std::string& complaint) {
  const std::string roots = exchange(own).front();
  together([&] {
    if (own != roots) throw InvalidArgument(complaint);
  });
}

void World::abort(const std::string& cause, int status) const {
  cli::print_err(cli::complaint(blame(cause)));
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

std::string World::blame(const std::string& cause) const {
  return fmt::format("rank {} on {}: {}", rank_, host_, cause);
}

}  // namespace yoke::mpi
