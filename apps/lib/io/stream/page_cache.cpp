#include "io/stream/page_cache.hpp"

#include <algorithm>
#include <chrono>

#include "yoke/detail/cancel_scope.hpp"

namespace yoke::io {
namespace {

// More memory lets more large pages be decoded at once. Only a third is for pages ahead, so that
// the ones least recently used are ones that the workers have passed.
constexpr std::uint64_t cache_bytes = 384 << 20;
constexpr std::uint64_t ahead_bytes = cache_bytes / 3;
// A tiny page counts as this much, which keeps the searches of the cache short.
constexpr std::uint64_t least_cost = 2 << 20;

bool is_ready(const std::shared_future<PageCache::Decoded>& page) {
  return page.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace

PageCache::Decoded PageCache::get(std::size_t index, std::size_t end) {
  while (true) {
    const std::shared_future<Decoded> page = start(index, end);
    while (page.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) {
      detail::CancelScope::check();
    }
    try {
      return page.get();
    } catch (const Cancelled&) {
      // That may have been another run, which says nothing of the page.
      clear();
      detail::CancelScope::check();
    }
  }
}

std::shared_future<PageCache::Decoded> PageCache::start(std::size_t index, std::size_t end) {
  std::unique_lock lock(mutex_);
  std::shared_future<Decoded> page;
  if (const auto found = entries_.find(index); found != entries_.end()) {
    found->second.last_use = ++uses_;
    page = found->second.page;
  } else {
    page = decode(index, lock);
  }
  while (!is_ready(page)) {
    const std::size_t next = next_to_decode(index, end);
    if (next == index) break;
    decode(next, lock);
  }
  return page;
}

void PageCache::clear() {
  const std::scoped_lock lock(mutex_);
  entries_.clear();
  held_bytes_ = 0;
}

std::size_t PageCache::next_to_decode(std::size_t index, std::size_t end) const {
  std::uint64_t bytes = 0;
  for (std::size_t next = index + 1; next < end; ++next) {
    bytes += cost(next);
    if (bytes > ahead_bytes) break;
    if (!entries_.contains(next)) return next;
  }
  return index;
}

// A failure is kept in the future, for whoever asks for that page.
std::shared_future<PageCache::Decoded> PageCache::decode(std::size_t index,
                                                         std::unique_lock<std::mutex>& lock) {
  std::packaged_task<Decoded()> task([&page = pages_[index]] {
    require_memory(page.layout().bytes(), "a page of " + page.file.path());
    auto array = std::make_shared<HostArray>(page.layout());
    page.file.read_page(page.number, *array);
    return array;
  });
  std::shared_future<Decoded> page = task.get_future();
  make_room(cost(index));
  entries_[index] = {page, ++uses_};
  held_bytes_ += cost(index);
  lock.unlock();
  task();
  lock.lock();
  return page;
}

// The latest page stays however large it is, since some workers have yet to leave it.
void PageCache::make_room(std::uint64_t bytes) {
  while (entries_.size() > 1 && held_bytes_ + bytes > cache_bytes) {
    const auto stalest = std::ranges::min_element(
        entries_, {}, [](const auto& entry) { return entry.second.last_use; });
    held_bytes_ -= cost(stalest->first);
    entries_.erase(stalest);
  }
}

std::uint64_t PageCache::cost(std::size_t index) const {
  return std::max(pages_[index].layout().bytes(), least_cost);
}

}  // namespace yoke::io
