// The bytes of an input file, in any order.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/base/descriptor.hpp"

namespace yoke::io {

/// Copies share one descriptor, and any number of threads may read at once.
class Source {
 public:
  /// A pipe is read to its end, into memory. "-" is the standard input.
  explicit Source(const std::string& path);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Throws InvalidArgument if the file ends first, and Cancelled if the thread's run has been.
  void read(std::uint64_t offset, void* to, std::uint64_t count) const;
  /// Gives fewer bytes if the file ends first.
  [[nodiscard]] std::string peek(std::uint64_t offset, std::uint64_t count) const;

 private:
  std::shared_ptr<const Descriptor> file_;
  std::uint64_t size_ = 0;
};

}  // namespace yoke::io
