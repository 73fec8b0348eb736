#include "io/formats/source.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "io/base/array.hpp"
#include "io/base/message.hpp"
#include "yoke/detail/cancel_scope.hpp"

namespace yoke::io {
namespace {

Descriptor spool(const Descriptor& pipe) {
  Descriptor copy(memfd_create("yoke-input", MFD_CLOEXEC));
  if (!copy) refuse("cannot hold piped input: {}", errno_text());
  std::string block(std::size_t{1} << 16, '\0');
  for (std::uint64_t total = 0;;) {
    const ssize_t count = ::read(pipe.get(), block.data(), block.size());
    if (count == 0) return copy;
    detail::CancelScope::check();
    if (count < 0) refuse("cannot read it: {}", errno_text());
    total += count;
    require_memory(2 * total, "piped input, with the array made from it,");
    if (!copy.write_all(std::string_view(block).substr(0, count))) {
      refuse("cannot hold piped input: {}", errno_text());
    }
  }
}

/// It can be read only once, and a command may open its input many times.
std::shared_ptr<const Descriptor> standard_input() {
  static const auto kept = [] {
    Descriptor input(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
    struct stat status{};
    if (!input || fstat(input.get(), &status) != 0) refuse("cannot open it: {}", errno_text());
    const bool is_whole_file = S_ISREG(status.st_mode) && lseek(input.get(), 0, SEEK_CUR) == 0;
    return std::make_shared<const Descriptor>(is_whole_file ? std::move(input) : spool(input));
  }();
  return kept;
}

std::shared_ptr<const Descriptor> open_file(const std::string& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) refuse("cannot open it: {}", errno_text());
  if (S_ISDIR(status.st_mode)) refuse("it is a directory, not a file");
  if (S_ISCHR(status.st_mode)) refuse("it is a device, not a file");
  return std::make_shared<const Descriptor>(S_ISFIFO(status.st_mode) ? spool(file)
                                                                     : std::move(file));
}

}  // namespace

Source::Source(const std::string& path) : file_(path == "-" ? standard_input() : open_file(path)) {
  const off_t end = lseek(file_->get(), 0, SEEK_END);
  if (end < 0) refuse("cannot find its size: {}", errno_text());
  size_ = end;
}

void Source::read(std::uint64_t offset, void* to, std::uint64_t count) const {
  detail::CancelScope::check();
  for (std::uint64_t done = 0; done < count;) {
    const ssize_t got = pread(file_->get(), static_cast<char*>(to) + done, count - done,
                              static_cast<off_t>(offset + done));
    if (got == 0) refuse("it is truncated: there is no byte {}", offset + done);
    if (got < 0 && errno != EINTR) refuse("cannot read it: {}", errno_text());
    if (got > 0) done += got;
  }
}

std::string Source::peek(std::uint64_t offset, std::uint64_t count) const {
  std::string bytes(offset < size_ ? std::min(count, size_ - offset) : 0, '\0');
  read(offset, bytes.data(), bytes.size());
  return bytes;
}

}  // namespace yoke::io
