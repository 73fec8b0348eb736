// Host memory straight from the kernel, in a form that is quick to pin.
#pragma once

#include <cstddef>

namespace yoke::detail {

/// Zeroed, page-aligned memory, in huge pages where it is large enough: they pin twice as fast.
class Pages {
 public:
  explicit Pages(std::size_t size);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::size_t size_;
  std::size_t mapped_size_;
  void* mapping_;
  void* data_;
};

}  // namespace yoke::detail
