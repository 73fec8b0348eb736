#include "transfer/transfers.hpp"

#include <algorithm>

namespace yoke::detail {
namespace {

// The copy engine gets more of the link than a kernel's own reads do, above all while the CPU keeps
// host memory busy. A shorter input is over too soon to repay a copy before each kernel.
constexpr std::uint64_t least_copied_input_bytes = 32 << 20;
// CUDA copies less than this from pageable memory sooner than it pins it.
constexpr std::uint64_t least_pinned_bytes = 1 << 20;

/// How a plan's shared memory is used is not known, so a lease is put down for its share of it.
std::uint64_t mapped_bytes(const Operand& operand, Range tasks, std::uint64_t all_tasks) {
  if (!operand.whole()) return operand.bytes_of(tasks).size();
  const std::uint64_t size = operand.memory().size;
  return items_of(tasks, task_count(size, all_tasks), size).size();
}

}  // namespace

Route usual_route(const Operand& operand, const Plan& plan, const Placement& placement,
                  Launch launch) {
  if (operand.memory().on_device) return Route::device;
  // Only whole rows of a task's own can be copied back.
  if (launch == Launch::resident || plan.in_place || (operand.whole() && operand.writes()))
    return Route::mapped;
  const bool short_way =
      has(placement.staged, operand) || operand.memory().size < least_copied_input_bytes;
  return operand.use().single_pass && short_way ? Route::mapped : Route::copied;
}

Transfers::Transfers(const Setup& setup, PinTable& pins, Placement placement, Launch launch)
    : setup_(setup),
      operands_(setup.data.operands()),
      pins_(pins),
      placement_(std::move(placement)),
      launch_(launch),
      whole_copies_(operands_.size()) {
  const Plan& plan = setup.data.plan();
  const bool all_copied = launch == Launch::per_lease && !plan.in_place && plan.shared.empty();
  std::erase_if(placement_.to_pin, [&](const Bytes& bytes) {
    if (all_copied && bytes.size < least_pinned_bytes) return false;
    placement_.held.push_back(pins.pin(bytes, use_of(bytes, operands_)));
    return true;
  });
  for (const Operand& operand : operands_) {
    if (operand.array() != nullptr)
      operand.array()->pin(pins, operand.writes() ? PinUse::write : PinUse::read);
  }
}

Transfers::~Transfers() {
  if (committed_) return;
  for (const Operand& operand : operands_) {
    if (operand.array() != nullptr) operand.array()->drop_clean(setup_.gpu);
  }
}

void Transfers::open(Session& session, Launch launch) {
  session_ = &session;
  launch_ = launch;
  const Slide* const slide = setup_.data.slide();
  if (slide == nullptr) return;
  windows_.resize(operands_.size());
  for (const Operand& operand : operands_) {
    if (operand.whole()) continue;
    const std::uint64_t held = std::min(operand.bytes_of({0, setup_.data.plan().tasks}).size(),
                                        operand.bytes_of_rows({0, slide->most_rows}).size());
    const std::span<char> ring = session.try_allocate_ring(SlidingWindow::ring_bytes(held));
    if (!ring.empty()) windows_[operand.index()].emplace(ring);
  }
}

void Transfers::bring_in(unsigned slot_index, Range tasks, const Origins* staged,
                         LaunchArgs& args) {
  const Plan& plan = setup_.data.plan();
  Slot& slot = slots_.at(slot_index);
  slot.places.resize(operands_.size());
  slot.in = {
      .direction = Transfer::Direction::to_gpu, .gpu = setup_.gpu, .begin = now(), .end = {}};
  Origins origins{};
  for (const Operand& operand : operands_) {
    Place& place = slot.places[operand.index()];
    if (operand.same_as) continue;
    const bool in_slot = has(placement_.staged, operand);
    place.route = usual_route(operand, plan, placement_, launch_);
    place.back = place.bytes = operand.bytes_of(tasks);
    place.placed = place.on_host = in_slot && staged != nullptr
                                       ? static_cast<char*>(staged->at(operand.index()))
                                       : operand.base();
    const bool placed =
        slides() && !operand.whole()
            ? place_sliding(operand, tasks, place, slot)
            : place.route == Route::device || place.bytes.empty() ||
                  place_resident(operand, tasks, place, slot) ||
                  (place.route == Route::copied && place_copied(operand, place, slot));
    if (!placed) place.route = Route::mapped;
    if (!placed && !in_slot) place_mapped(operand, place);
    if (!operand.by_address()) origins.at(operand.index()) = operand.origin(place.placed);
  }
  args.input = static_cast<const char*>(setup_.data.input(tasks, origins).data);
  for (std::size_t use = 0; use < plan.uses.size(); ++use)
    args.uses[use] = origins.at(operands_[use].same_as.value_or(use));
}

bool Transfers::place_resident(const Operand& operand, Range tasks, Place& place, Slot& slot) {
  ArrayState* const array = operand.array();
  if (array == nullptr || !setup_.data.cacheable() || operand.by_address() ||
      !(operand.whole() || contains(setup_.resident, tasks))) {
    return false;
  }
  const Window window = array->window(setup_.gpu);
  if (!contains(window.bytes, place.bytes)) return false;
  place.route = Route::resident;
  place.placed = window.placed;
  if (operand.needs_old_rows()) {
    for (const Range gap : array->fill(setup_.gpu, place.bytes, setup_.sink)) {
      copy_in(gap, place, slot);
    }
  }
  return true;
}

bool Transfers::place_copied(const Operand& operand, Place& place, Slot& slot) {
  const unsigned index = operand.index();
  if (whole_copies_[index] != nullptr) {
    place.placed = whole_copies_[index];
    return true;
  }
  const std::uint64_t lead = place.bytes.begin % gpu_alignment;
  if (lead + place.bytes.size() > place.buffer.size) {
    // A first lease may lack a halo, and with a map of rows any may be larger than the last.
    const std::uint64_t size =
        std::max(2 * place.buffer.size, gpu_alignment + place.bytes.size() +
                                            (operand.whole() ? 0 : place.bytes.size() / 16));
    void* const memory = session_->try_allocate(size);
    if (memory == nullptr) return false;
    place.buffer = {static_cast<char*>(memory), size};
  }
  place.placed = displace(place.buffer.data, lead - place.bytes.begin);
  if (ArrayState* const array = operand.array()) {
    array->open_on_host(place.bytes, operand.needs_old_rows(), operand.writes(), setup_.sink);
  }
  if (operand.needs_old_rows()) copy_in(place.bytes, place, slot);
  if (operand.whole()) whole_copies_[index] = place.placed;
  copies_back_ |= operand.writes();
  return true;
}

bool Transfers::place_sliding(const Operand& operand, Range tasks, Place& place, Slot& slot) {
  std::optional<SlidingWindow>& window = windows_[operand.index()];
  if (!window) return false;
  place.back = operand.bytes_of_rows(setup_.data.slide()->leaving(operand.index(), tasks.begin));
  place.placed = window->advance(place.back.begin, place.bytes);
  operand.array()->open_on_host(place.bytes, true, operand.writes(), setup_.sink);
  if (!place.bytes.empty()) copy_in(place.bytes, place, slot);
  copies_back_ |= operand.writes();
  return true;
}

void Transfers::place_mapped(const Operand& operand, const Place& place) {
  for (const Bytes& bytes : std::exchange(placement_.to_pin, {})) {
    placement_.held.push_back(pins_.pin(bytes, use_of(bytes, operands_)));
  }
  if (ArrayState* const array = operand.array()) {
    array->open_on_host(place.bytes, true, operand.writes(), setup_.sink);
  }
}

void Transfers::copy_in(Range bytes, const Place& place, Slot& slot) {
  session_->copy_in(
      {displace(place.placed, bytes.begin), displace(place.on_host, bytes.begin), bytes.size()});
  slot.in.bytes += bytes.size();
}

void Transfers::watch(unsigned slot) {
  Transfer& in = slots_.at(slot).in;
  if (in.bytes == 0 || !setup_.timed || !session_->copied_in(slot)) return;
  in.begin = std::max(in.begin, last_arrival_);  // It waited for the copies before it.
  report(in);
  last_arrival_ = in.end;
}

bool Transfers::send_back(unsigned slot_index) {
  Slot& slot = slots_.at(slot_index);
  watch(slot_index);
  report(slot.in);
  slot.out = {
      .direction = Transfer::Direction::from_gpu, .gpu = setup_.gpu, .begin = now(), .end = {}};
  for (std::size_t index = 0; index < operands_.size(); ++index) {
    const Place& place = slot.places[index];
    if (place.route != Route::copied || !operands_[index].writes() || place.back.empty()) continue;
    session_->copy_out(slot_index, {place.on_host + place.back.begin,
                                    displace(place.placed, place.back.begin), place.back.size()});
    slot.out.bytes += place.back.size();
  }
  return slot.out.bytes != 0;
}

void Transfers::finish(unsigned slot_index, Range tasks, Clock::time_point sent) {
  Slot& slot = slots_.at(slot_index);
  report(slot.out);
  Transfer read{Transfer::Direction::to_gpu, setup_.gpu, 0, true, sent, {}};
  Transfer written{Transfer::Direction::from_gpu, setup_.gpu, 0, true, sent, {}};
  for (std::size_t index = 0; index < operands_.size(); ++index) {
    const Operand& operand = operands_[index];
    const Place& place = slot.places[index];
    if (place.route == Route::mapped) {
      const std::uint64_t bytes = mapped_bytes(operand, tasks, setup_.data.plan().tasks);
      const Access::Mode mode = operand.use().mode;
      read.bytes += mode == Access::Mode::read || mode == Access::Mode::update ? bytes : 0;
      written.bytes += operand.writes() ? bytes : 0;
    }
    if (operand.writes() && place.route == Route::resident) {
      resident_writes_.emplace_back(operand.array(), place.bytes);
    } else if (operand.writes() && operand.array() != nullptr && !operand.whole()) {
      operand.array()->written_on_host(place.back);
    }
  }
  report(read);
  report(written);
}

void Transfers::commit() {
  for (const auto& [array, bytes] : resident_writes_) array->written_on_gpu(setup_.gpu, bytes);
  committed_ = true;
}

void Transfers::report(Transfer& transfer) {
  if (transfer.bytes == 0) return;
  transfer.end = now();
  setup_.sink(transfer);
  transfer.bytes = 0;
}

Clock::time_point Transfers::now() const {
  return setup_.timed ? Clock::now() : Clock::time_point{};
}

}  // namespace yoke::detail
