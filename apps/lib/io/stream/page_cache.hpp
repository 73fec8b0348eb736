// The decoded pages of files that cannot be read from the middle, such as a compressed TIFF.
#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "io/formats/input_file.hpp"

namespace yoke::io {

struct Page {
  InputFile file;
  std::uint64_t number = 0;

  [[nodiscard]] const Layout& layout() const { return file.page_layout(number); }
};

/// Workers go through the pages in order, so they all want the same one at once. One decodes it,
/// and the others decode the pages after it instead of waiting.
class PageCache {
 public:
  using Decoded = std::shared_ptr<const HostArray>;

  /// Only before the first get().
  void add(Page page) { pages_.push_back(std::move(page)); }

  // Any thread may call these.

  /// It decodes no page from `end` on ahead of time.
  Decoded get(std::size_t index, std::size_t end);
  void clear();
  [[nodiscard]] std::size_t size() const { return pages_.size(); }

 private:
  struct Entry {
    std::shared_future<Decoded> page;
    std::uint64_t last_use = 0;
  };

  /// Decodes the page unless another thread is at it, and then later ones meanwhile.
  std::shared_future<Decoded> start(std::size_t index, std::size_t end);
  /// The nearest page after `index` that is worth decoding now; or `index`, if there is none.
  [[nodiscard]] std::size_t next_to_decode(std::size_t index, std::size_t end) const;
  std::shared_future<Decoded> decode(std::size_t index, std::unique_lock<std::mutex>& lock);
  void make_room(std::uint64_t bytes);
  [[nodiscard]] std::uint64_t cost(std::size_t index) const;

  std::vector<Page> pages_;
  std::mutex mutex_;  ///< Guards all below.
  std::map<std::size_t, Entry> entries_;
  std::uint64_t held_bytes_ = 0;
  std::uint64_t uses_ = 0;
};

}  // namespace yoke::io
