#include "compose/round_state.hpp"

#include <algorithm>

namespace yoke::detail {
namespace {

void merge_values(const CombineTarget& into, const std::byte* from) {
  dispatch(into.dtype, [&]<class T>(T /*zero*/) {
    if constexpr (sizeof(T) >= 4) {
      const auto* const more = reinterpret_cast<const T*>(from);
      T* const values = static_cast<T*>(into.values);
      std::transform(values, values + into.count, more, values, [rule = into.rule](T own, T other) {
        if (rule == CombineRule::min) return std::min(own, other);
        return rule == CombineRule::max ? std::max(own, other) : own + other;
      });
    }
  });
}

}  // namespace

std::span<std::byte> RoundState::Values::host() const {
  return {static_cast<std::byte*>(values), count * size_of(dtype)};
}

RoundState::RoundState(std::size_t item_bytes, std::span<const LoopUse> uses)
    : item_bytes_(item_bytes) {
  for (std::size_t use = 0; use < uses.size(); ++use) {
    const auto* const target = std::get_if<CombineTarget>(&uses[use]);
    if (target == nullptr) continue;
    values_.push_back({*target, use});
    // A search pushes each of them once in a round, at most.
    wanted_capacity_ = std::max(wanted_capacity_, target->count);
  }
}

void RoundState::begin(CompositeRun& run, std::span<const std::byte> first) {
  run_ = &run;
  round_ = 0;
  items_.assign(first.begin(), first.end());
  next_.clear();
  ahead_.reset();
  shared_ = false;
}

std::uint64_t RoundState::bytes() const {
  std::uint64_t total = items() * item_bytes_;
  for (const Values& each : values_) total += each.host().size();
  return total;
}

RoundPart RoundState::part_for(Side side) const {
  RoundPart part{.items = items_.data(), .queue = {.round = round_}};
  if (side == Side::gpu && ahead_) {
    part.items = queues_[0]->data();
    part.queue = {.round = ahead_->round,
                  .items = queues_[1]->data(),
                  .capacity = capacity_,
                  .count = static_cast<std::uint64_t*>(pushes_->data()),
                  .count_before = ahead_->pushes};
  }
  for (const Values& each : values_)
    std::span(part.origins)[each.use] = side == Side::gpu ? each.on_gpu->data() : each.values;
  return part;
}

void RoundState::take(const OwnQueue& pushed) {
  next_.insert(next_.end(), pushed.bytes.data(), pushed.bytes.data() + pushed.used);
}

void RoundState::reserve(Gpu& gpu) {
  const auto allocate = [&](std::uint64_t bytes) {
    return allocate_on(*run_->engine(), gpu, std::max<std::uint64_t>(bytes, 1));
  };
  if (engine_.lock() != run_->engine() || gpu_ != gpu.index()) {
    engine_.reset();
    capacity_ = 0;
    pushes_ = allocate(sizeof(std::uint64_t));
    for (Values& each : values_) each.on_gpu = allocate(each.host().size());
    engine_ = run_->engine();
    gpu_ = gpu.index();
  }
  if (host_items() > wanted_capacity_) wanted_capacity_ = 2 * host_items();
  if (capacity_ >= wanted_capacity_) return;
  capacity_ = 0;
  queues_ = {};
  for (auto& queue : queues_) queue = allocate(wanted_capacity_ * item_bytes_);
  capacity_ = wanted_capacity_;
}

void RoundState::send_to(Gpu& gpu, bool shared) {
  reserve(gpu);
  const std::array<std::byte, sizeof(std::uint64_t)> zero{};
  pushes_->copy(pushes_->data(), zero.data(), zero.size());
  upload(*queues_[0], items_);
  for (Values& each : values_) {
    if (each.rule == CombineRule::sum) each.spare.assign(each.host().size(), std::byte{0});
    upload(*each.on_gpu, each.rule == CombineRule::sum ? each.spare : each.host());
    if (shared) each.spare.assign(each.host().begin(), each.host().end());
  }
  shared_ = shared;
  ahead_ = {.round = round_, .items = host_items()};
}

bool RoundState::end_gpu_round() {
  const Ahead before = ahead_.value();
  std::uint64_t pushes = 0;
  pushes_->copy(&pushes, pushes_->data(), sizeof(pushes));
  const std::uint64_t pushed = pushes - before.pushes;
  if (pushed > capacity_) {
    wanted_capacity_ = 2 * pushed;
    return false;
  }
  ahead_ = {before.round + 1, pushed, pushes};
  std::swap(queues_[0], queues_[1]);
  return true;
}

void RoundState::fetch() {
  const Ahead ahead = ahead_.value();
  const std::size_t own = next_.size();
  next_.resize(own + ahead.items * item_bytes_);
  download(std::span(next_).subspan(own), *queues_[0]);
  for (Values& each : values_) {
    const bool replaces = !shared_ && each.rule != CombineRule::sum;
    download(replaces ? each.host() : each.spare, *each.on_gpu);
    if (!replaces) merge_values(each, each.spare.data());
  }
  end_cpu_round();
  round_ = ahead.round;
  ahead_.reset();
  shared_ = false;
}

void RoundState::undo() {
  if (std::exchange(shared_, false)) {
    for (const Values& each : values_) std::ranges::copy(each.spare, each.host().begin());
  }
  next_.clear();
  ahead_.reset();
}

void RoundState::end_cpu_round() {
  items_.swap(next_);
  next_.clear();
  ++round_;
}

void RoundState::upload(const DeviceMemory& to, std::span<const std::byte> from) {
  if (from.empty()) return;
  const Clock::time_point begin = Clock::now();
  to.copy(to.data(), from.data(), from.size());
  run_->transferred({Transfer::Direction::to_gpu, gpu_, from.size(), false, begin, Clock::now()});
}

void RoundState::download(std::span<std::byte> to, const DeviceMemory& from) {
  if (to.empty()) return;
  const Clock::time_point begin = Clock::now();
  from.copy(to.data(), from.data(), to.size());
  run_->transferred({Transfer::Direction::from_gpu, gpu_, to.size(), false, begin, Clock::now()});
}

}  // namespace yoke::detail
