#include "watch/inbox.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include "yoke/error.hpp"

namespace yoke::watch {

std::string shared_path(const io::Descriptor& file) {
  return fmt::format("/proc/{}/fd/{}", getpid(), file.get());
}

Inbox::Inbox() : file_(memfd_create("yoke-watch", MFD_CLOEXEC)) {
  void* memory = MAP_FAILED;
  if (file_ && ftruncate(file_.get(), sizeof(Ring)) == 0) {
    memory = mmap(nullptr, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  }
  if (memory == MAP_FAILED) throw Error("cannot make shared memory: " + io::errno_text());
  ring_ = new (memory) Ring;
  ring_->watcher = getpid();
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&ring_->mutex, &attributes);
  pthread_mutexattr_destroy(&attributes);
}

Inbox::~Inbox() {
  close();
  munmap(ring_, sizeof(Ring));
}

TextId Inbox::read_text(std::uint32_t size) {
  text_.resize(size);
  ring_->get(read_, text_.data(), size);
  return texts_.id_of(text_);
}

std::optional<Event> Inbox::next() {
  const std::uint64_t unread = ring_->written.load(std::memory_order_acquire) - read_;
  if (damaged_ || unread == 0) return std::nullopt;
  RingEntry record{};
  ring_->get(read_, &record, sizeof record);
  damaged_ = std::max(record.name_size, record.stack_size) > RingEntry::longest_text ||
             sizeof record + record.name_size + record.stack_size > unread ||
             unread > Ring::capacity || record.event.time < latest_;
  if (damaged_) {
    close();
    return Event{.kind = Kind::blind,
                 .time = latest_,
                 .name = texts_.id_of("the program wrote over the probe's memory")};
  }
  latest_ = record.event.time;
  record.event.name = read_text(record.name_size);
  record.event.stack = read_text(record.stack_size);
  stacks_.insert(record.event.stack);
  ring_->read.store(read_, std::memory_order_release);
  return record.event;
}

}  // namespace yoke::watch
