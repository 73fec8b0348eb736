#include "memory/pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <string>
#include <system_error>

#include "yoke/error.hpp"

namespace yoke::detail {
namespace {
constexpr std::size_t huge_page = 2 << 20;
}

Pages::Pages(std::size_t size)
    : size_(std::max<std::size_t>(size, 1)),
      mapped_size_(size_ < huge_page ? size_ : size_ + huge_page),
      mapping_(
          mmap(nullptr, mapped_size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
      data_(mapping_) {
  if (mapping_ == MAP_FAILED) {
    const std::string cause = std::generic_category().message(errno);
    throw Error("cannot allocate " + std::to_string(size) + " bytes of host memory: " + cause);
  }
  if (size_ < huge_page) return;
  std::size_t room = mapped_size_;
  std::align(huge_page, size_, data_, room);
  madvise(data_, size_, MADV_HUGEPAGE);  // Only a hint: small pages work too.
}

Pages::~Pages() { munmap(mapping_, mapped_size_); }

}  // namespace yoke::detail
