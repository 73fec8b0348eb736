#include "transfer/array_state.hpp"

#include <spdlog/logger.h>

#include <cstring>

#include "base/on_exit.hpp"
#include "transfer/aliases.hpp"
#include "transfer/array_cache.hpp"
#include "transfer/operand.hpp"

namespace yoke::detail {

namespace {

/// Makes an Array's own memory. Arrays start at different places in a page and in the caches' sets.
/// Or a core would take each load from one for a load of what it has just stored in another.
char* staggered(std::optional<Pages>& pages, std::size_t bytes, std::size_t element_bytes) {
  static std::atomic<unsigned> made{0};
  constexpr std::size_t step = 37 * gpu_alignment;
  const bool may_need_alignment = element_bytes % (2 * gpu_alignment) == 0;
  const std::size_t offset = bytes < step || may_need_alignment ? 0 : made++ % 16 * step;
  return displace(pages.emplace(offset + bytes).data(), offset);
}

}  // namespace

/// Holds the mutex, and reports the transfers made under it only afterwards.
class ArrayState::Locked {
 public:
  Locked(std::mutex& mutex, const TransferSink& sink) : lock_(mutex), sink_(sink) {}
  ~Locked() {
    lock_.unlock();
    if (sink_) std::ranges::for_each(transfers, std::ref(sink_));
  }

  std::vector<Transfer> transfers;

 private:
  std::unique_lock<std::mutex> lock_;
  const TransferSink& sink_;
};

void ArrayState::GpuCopy::drop_clean(Range bytes) {
  for (const Range part : dirty.absent(bytes)) valid.remove(part);
}

ArrayState::ArrayState(std::shared_ptr<ArrayCache> cache, Bytes memory, std::size_t element_bytes)
    : cache_(std::move(cache)),
      data_(memory.data != nullptr ? displace(memory.data, 0)
                                   : staggered(own_pages_, memory.size, element_bytes)),
      size_(memory.size) {}

ArrayState::~ArrayState() {
  registration.reset();
  if (wanted) cache_->forget(*this);
}

void ArrayState::give_back() noexcept {
  const auto or_end_program = [this](bool is_told, auto step) {
    try {
      step();
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the program asked for that.
    } catch (const std::exception& error) {
      cache_->log().critical("borrowed memory is left out of date: {}", error.what());
      // A destructor cannot throw, and the program would go on with stale rows.
      if (!is_told && std::uncaught_exceptions() == 0 && !cache_->inherited()) std::terminate();
    }
  };
  or_end_program(false, [this] { catch_up(true); });
  std::unique_lock state(mutex_);
  const bool is_told = loss_is_told_;
  given_back_ = true;
  if (users_ != 0) return;
  state.unlock();
  or_end_program(is_told, [this] { open_on_host(all(), true, false, {}); });
  written_on_host(all());
  const std::scoped_lock lock(pin_mutex_);
  pin_.reset();
}

void ArrayState::pin(PinTable& pins, PinUse use) {
  const std::scoped_lock lock(pin_mutex_);
  if (size_ != 0 && (!pin_ || use > pinned_for_)) {
    pin_ = pins.pin({data_, size_}, use);
    pinned_for_ = use;
  }
  pinned_ = true;
}

void ArrayState::defer(const std::shared_ptr<Backlog>& backlog, bool writes) {
  expect_stale_memory();
  const std::scoped_lock lock(mutex_);
  deferrals_[backlog.get()] = {backlog, writes};
  deferred_ = true;
}

void ArrayState::undefer(const Backlog& backlog) {
  const std::scoped_lock lock(mutex_);
  deferrals_.erase(&backlog);
  deferred_ = !deferrals_.empty();
}

void ArrayState::catch_up(bool writes, const Backlog* except) {
  if (!deferred_.load()) return;
  std::vector<std::shared_ptr<Backlog>> due;
  std::unique_lock lock(mutex_);
  for (const auto& [key, deferral] : deferrals_) {
    if (key != except && (writes || deferral.writes)) due.push_back(deferral.backlog.lock());
  }
  lock.unlock();
  for (const std::shared_ptr<Backlog>& backlog : due) backlog->catch_up();
}

void ArrayState::begin_use(bool writes) {
  catch_up(writes);
  const std::scoped_lock lock(mutex_);
  if (given_back_) throw InvalidArgument("the job names a borrowing Array that has been destroyed");
  if (being_written_ || (writes && users_ != 0)) {
    throw InvalidArgument(std::string("an Array cannot be ") + (writes ? "written" : "read") +
                          " while a run that " + (being_written_ ? "writes" : "reads") +
                          " it has not finished");
  }
  ++users_;
  being_written_ = writes;
}

void ArrayState::end_use() {
  std::unique_lock lock(mutex_);
  const bool ends_borrow = --users_ == 0 && given_back_;
  being_written_ = false;
  runs_ = runs_ + 1;
  lock.unlock();
  if (ends_borrow) give_back();
}

unsigned ArrayState::users() {
  const std::scoped_lock lock(mutex_);
  return users_;
}

bool ArrayState::being_written() {
  const std::scoped_lock lock(mutex_);
  return being_written_;
}

void ArrayState::hand_out(Range bytes, bool writable) {
  begin_use(writable);
  const auto edited = static_cast<double>(writable ? bytes.size() : 0);
  const double runs = runs_ * (1 - edited / std::max(static_cast<double>(size_), 1.0));
  const OnExit done([&] {
    end_use();
    runs_ = runs;
  });
  settle_aliases({displace(data_, bytes.begin), bytes.size(), false, this}, writable, {});
  open_on_host(bytes, true, writable, {});
}

void ArrayState::clear() {
  begin_use(true);
  written_on_host(all());
  const std::scoped_lock lock(mutex_);
  blanks_.add(all());
  host_is_all_ = false;
  --users_;
  being_written_ = false;
}

void ArrayState::zero_blanks(Range bytes) {
  for (const Range part : blanks_.present(bytes))
    std::memset(displace(data_, part.begin), 0, part.size());
  blanks_.remove(bytes);
}

void ArrayState::open_on_host(Range bytes, bool needs_old, bool writes, const TransferSink& sink) {
  if (host_is_all_.load()) return;
  Locked lock(mutex_, sink);
  if (needs_old) zero_blanks(bytes);
  const bool was_told = std::exchange(loss_is_told_, true);  // It stays so if this throws.
  for (auto& [gpu, copy] : copies_) {
    if (needs_old) write_back(gpu, copy, bytes, lock);
    if (writes) copy.drop_clean(bytes);
  }
  loss_is_told_ = was_told;
}

void ArrayState::written_on_host(Range bytes) {
  if (host_is_all_.load()) return;
  const std::scoped_lock lock(mutex_);
  blanks_.remove(bytes);
  for (auto& [gpu, copy] : copies_) {
    copy.valid.remove(bytes);
    copy.dirty.remove(bytes);
  }
}

Window ArrayState::window(unsigned gpu) {
  const std::scoped_lock lock(mutex_);
  const auto copy = copies_.find(gpu);
  return copy != copies_.end() ? copy->second.window : Window{};
}

std::vector<Range> ArrayState::fill(unsigned gpu, Range bytes, const TransferSink& sink) {
  Locked lock(mutex_, sink);
  RangeSet& valid = copies_.at(gpu).valid;
  zero_blanks(bytes);
  std::vector<Range> gaps = valid.absent(bytes);
  for (const Range gap : gaps) {
    for (auto& [other, copy] : copies_) write_back(other, copy, gap, lock);
  }
  valid.add(bytes);
  return gaps;
}

void ArrayState::written_on_gpu(unsigned gpu, Range bytes) {
  const std::scoped_lock lock(mutex_);
  blanks_.remove(bytes);
  for (auto& [each, copy] : copies_) {
    for (RangeSet* set : {&copy.valid, &copy.dirty}) {
      each == gpu ? set->add(bytes) : set->remove(bytes);
    }
  }
}

void ArrayState::drop_clean(unsigned gpu) {
  const std::scoped_lock lock(mutex_);
  if (const auto copy = copies_.find(gpu); copy != copies_.end()) copy->second.drop_clean(all());
}

std::uint64_t ArrayState::cached(Range bytes) {
  const std::scoped_lock lock(mutex_);
  std::uint64_t count = 0;
  for (const auto& [gpu, copy] : copies_) count += copy.valid.count(bytes);
  return std::min(count, bytes.size());
}

std::uint64_t ArrayState::dirty(Range bytes) {
  const std::scoped_lock lock(mutex_);
  std::uint64_t count = 0;
  for (const auto& [gpu, copy] : copies_) count += copy.dirty.count(bytes);
  return count;
}

void ArrayState::attach(unsigned gpu, Range bytes, std::unique_ptr<DeviceMemory> memory) {
  const Window window{bytes, displace(memory->data(), bytes.begin % gpu_alignment - bytes.begin)};
  const std::scoped_lock lock(mutex_);
  copies_.emplace(gpu, GpuCopy{std::move(memory), window});
  host_is_all_ = false;
  expect_stale_memory();
}

bool ArrayState::evict(unsigned gpu, unsigned users, const TransferSink& sink) {
  Locked lock(mutex_, sink);
  const auto copy = copies_.find(gpu);
  if (copy == copies_.end()) return true;
  if (users_ > users) return false;
  write_back(gpu, copy->second, all(), lock);
  copies_.erase(copy);
  host_is_all_ = copies_.empty() && blanks_.count(all()) == 0;
  return true;
}

void ArrayState::write_back(unsigned gpu, GpuCopy& copy, Range bytes, Locked& lock) {
  for (const Range part : copy.dirty.present(bytes)) {
    const Clock::time_point begin = Clock::now();
    try {
      copy.memory->copy(displace(data_, part.begin), displace(copy.window.placed, part.begin),
                        part.size());
    } catch (const GpuError& error) {
      std::throw_with_nested(BufferUndefined(
          "GPU " + std::to_string(gpu) +
          " has failed with the only copy of some rows of an Array: " + error.what()));
    }
    copy.dirty.remove(part);
    lock.transfers.push_back(
        {Transfer::Direction::from_gpu, gpu, part.size(), false, begin, Clock::now()});
  }
}

Range hand_out(const ArrayMemory& array, Range rows, std::size_t element_bytes, bool writable) {
  const Extents& shape = array.shape;
  if (rows.begin > rows.end || rows.end > shape[0]) {
    throw InvalidArgument(fmt::format("an Array of {} rows has no rows from {} to {}", shape[0],
                                      rows.begin, rows.end));
  }
  const Range elements = items_of(rows, shape.row_size(), shape.size());
  if (array.state)
    array.state->hand_out(items_of(elements, element_bytes, array.state->all().end), writable);
  return elements;
}

void view_on_host(Bytes memory, bool writable) {
  ArrayState* const array = memory.array;
  if (array == nullptr) return settle_aliases(memory, writable, {});
  if (!array->being_written() || array->cached(array->all()) != 0)
    array->hand_out(array->all(), writable);
}

}  // namespace yoke::detail
