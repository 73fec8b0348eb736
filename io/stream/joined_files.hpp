// Many files as one long array, of which any stretch can be read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "io/stream/page_cache.hpp"
#include "yoke/options.hpp"
#include "yoke/range.hpp"

namespace yoke::io {

/// The elements of each file in turn, in the order that they are stored.
class JoinedFiles {
 public:
  /// There is at least one file, and they all have one type.
  explicit JoinedFiles(std::vector<InputFile> files);

  /// The type and the size, with null data: what a workload is given.
  [[nodiscard]] View view() const { return view_; }
  /// For RunOptions::read_input, with offset 0 at the first of `elements`. This must outlive it.
  [[nodiscard]] InputReader reader(Range elements);
  /// Makes the next pass decode every page anew, so that its time is that of a first pass.
  void forget() { cache_.clear(); }

 private:
  /// A file that is read by range, or else a page in the cache.
  struct Part {
    std::uint64_t begin = 0;  ///< In bytes of the whole.
    std::uint64_t end = 0;
    std::size_t file = 0;
    std::size_t pages_before = 0;  ///< In the cache. If this is one too, it is its index there.
  };

  /// Fills parts_ and view_.
  std::vector<Page> divide();
  void read(std::uint64_t offset, std::span<std::byte> to, std::size_t end_page);

  std::vector<InputFile> files_;
  std::vector<Part> parts_;
  View view_;
  PageCache cache_;
};

}  // namespace yoke::io
