#include "compose/round_state.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstring>

#include "transfer/aliases.hpp"

namespace yoke::detail {
namespace {

/// memcpy on the workers, since one thread copies several times more slowly than the link does.
void copy_on_workers(Engine& engine, void* to, const void* from, std::uint64_t bytes) {
  constexpr std::uint64_t piece_bytes = 1 << 20;
  const std::uint64_t pieces = task_count(bytes, piece_bytes);
  if (pieces == 0) return;
  std::atomic<std::uint64_t> next{0};
  const auto work = [&](unsigned /*worker*/) {
    for (std::uint64_t piece = next++; piece < pieces; piece = next++) {
      const Range part = items_of({piece, piece + 1}, piece_bytes, bytes);
      std::memcpy(displace(to, part.begin), displace(from, part.begin), part.size());
    }
  };
  engine.pool->run(static_cast<unsigned>(std::min<std::uint64_t>(engine.options.threads, pieces)),
                   work, [&] { return next < pieces; });
}

/// Makes `array` one of this engine's with `size` bytes, which starts with `contents`.
void renew(std::shared_ptr<ArrayState>& array, Engine& engine, std::uint64_t size, Bytes contents) {
  if (!array || &array->cache() != engine.arrays.get() || array->all().size() != size)
    array = std::make_shared<ArrayState>(engine.arrays, Bytes{nullptr, size});
  array->written_on_host(array->all());
  copy_on_workers(engine, array->data(), contents.data, contents.size);
}

Bytes memory_of(const std::shared_ptr<ArrayState>& array) {
  return {array->data(), array->all().size(), false, array.get()};
}

}  // namespace

RoundState::RoundState(std::size_t item_bytes, std::vector<Access> uses)
    : item_bytes_(item_bytes), uses_(std::move(uses)) {
  const auto memory = [&](std::size_t use) {
    const Access::Detail& access = uses_[use].detail;
    return access.totals ? access.totals->bytes() : access.memory;
  };
  for (std::size_t use = 0; use < uses_.size(); ++use) {
    const Access::Detail& access = uses_[use].detail;
    if (access.reach != Access::Reach::whole || access.copy_per_worker) {
      throw InvalidArgument(fmt::format(
          "rounds take only read_all and combine_into, and array {} of the uses is neither", use));
    }
    if (!access.totals) {
      inputs_.push_back(uses_[use]);
      continue;
    }
    for (std::size_t other = 0; other < uses_.size(); ++other) {
      if (other == use || !overlap(memory(use), memory(other))) continue;
      throw InvalidArgument(
          fmt::format("array {} of the uses is combined, and overlaps array {}", use, other));
    }
    values_.push_back({use, *access.totals});
    // A search pushes each of them once in a round, at most.
    capacity_ = std::max(capacity_, access.totals->size);
  }
}

void RoundState::begin(std::span<const std::byte> first) {
  settle_aliases(bytes_of(first), false, {});
  for (const Values& each : values_) settle_aliases(each.host.bytes(), true, {});
  round_ = 0;
  items_.assign(first.begin(), first.end());
  shared_ = false;
  undo();
}

std::uint64_t RoundState::bytes() const {
  std::uint64_t total = items() * item_bytes_;
  for (const Values& each : values_) total += each.host.bytes().size;
  return total;
}

std::vector<Access> RoundState::accesses() const {
  std::vector<Access> all(own_uses, Access({.reach = Access::Reach::whole}));
  all.insert(all.end(), uses_.begin(), uses_.end());
  Access::Detail& own =
      all[0].detail = {.memory = bytes_of(items_), .shape = items(), .element_bytes = item_bytes_};
  if (!ahead_) return all;

  own.memory = {queues_[0]->data(), items() * item_bytes_, false, queues_[0].get()};
  const auto on_gpu = [&](std::size_t use, Access::Mode mode, const GpuArray& array,
                          std::size_t element_bytes) {
    Access::Detail& access = all[use].detail;
    access.mode = mode;
    access.reach = Access::Reach::gpu_alone;
    access.memory = memory_of(array);
    access.shape = access.memory.size / element_bytes;
    access.element_bytes = element_bytes;
  };
  on_gpu(queue_use, Access::Mode::overwrite, queues_[1], item_bytes_);
  on_gpu(queue_use + 1, Access::Mode::update, pushes_, sizeof(std::uint64_t));
  for (const Values& each : values_)
    on_gpu(own_uses + each.use, Access::Mode::update, each.on_gpu, size_of(each.host.dtype));
  return all;
}

void RoundState::take(const OwnQueue& pushed) {
  next_.insert(next_.end(), pushed.bytes.data(), pushed.bytes.data() + pushed.used);
}

void RoundState::end_cpu_round() {
  items_.swap(next_);
  next_.clear();
  ++round_;
}

void RoundState::copy_for_gpu(Engine& engine, bool shared) {
  if (host_items() > capacity_) capacity_ = 2 * host_items();
  constexpr std::uint64_t no_pushes = 0;
  renew(pushes_, engine, sizeof(no_pushes), {&no_pushes, sizeof(no_pushes)});
  renew(queues_[0], engine, capacity_ * item_bytes_, bytes_of(items_));
  renew(queues_[1], engine, capacity_ * item_bytes_, {});
  for (Values& each : values_) {
    const Bytes host = each.host.bytes();
    renew(each.on_gpu, engine, host.size, host);
    if (!shared) continue;
    each.before.resize(host.size);
    copy_on_workers(engine, each.before.data(), host.data, host.size);
  }
  shared_ = shared;
  ahead_ = {{round_}, host_items()};
}

bool RoundState::end_gpu_round() {
  const RoundNumbers before = numbers();
  pushes_->open_on_host(pushes_->all(), true, false, {});
  const std::uint64_t pushes = *static_cast<const std::uint64_t*>(pushes_->data());
  const std::uint64_t pushed = pushes - before.pushed_before;
  if (pushed > capacity_) {
    capacity_ = 2 * pushed;
    return false;
  }
  ahead_ = {{before.round + 1, pushes}, pushed};
  std::swap(queues_[0], queues_[1]);
  return true;
}

void RoundState::join(Engine& engine, const TransferSink& sink) {
  const std::span pushed(static_cast<const std::byte*>(queues_[0]->data()), items() * item_bytes_);
  queues_[0]->open_on_host({0, pushed.size()}, true, false, sink);
  for (const Values& each : values_)
    each.on_gpu->open_on_host(each.on_gpu->all(), true, false, sink);

  for (const Values& each : values_) {
    if (shared_) {
      combine(each.host, uses_[each.use].detail.rule, each.on_gpu->data(), each.before.data());
    } else {
      copy_on_workers(engine, each.host.data, each.on_gpu->data(), each.host.bytes().size);
    }
  }
  next_.insert(next_.end(), pushed.begin(), pushed.end());
  items_.swap(next_);
  round_ = numbers().round;
  shared_ = false;
  undo();
}

void RoundState::undo() {
  if (std::exchange(shared_, false)) {
    for (const Values& each : values_)
      std::ranges::copy(each.before, static_cast<std::byte*>(each.host.data));
  }
  next_.clear();
  ahead_.reset();
  // So that an eviction copies nothing back.
  for (const GpuArray& queue : queues_) {
    if (queue) queue->written_on_host(queue->all());
  }
}

}  // namespace yoke::detail
