// The watcher's end of the ring.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/base/descriptor.hpp"
#include "watch/events/ring.hpp"
#include "watch/events/texts.hpp"

namespace yoke::watch {

/// A path by which other processes can open a file of this one.
std::string shared_path(const io::Descriptor& file);

class Inbox {
 public:
  Inbox();
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;
  ~Inbox();

  [[nodiscard]] std::string path() const { return shared_path(file_); }

  /// None if the ring is empty. If the program wrote over it, the last event is a `blind`.
  std::optional<Event> next();

  /// Processes that outlive the program send no more. What they have sent can still be read.
  void close() { ring_->closed = true; }

  [[nodiscard]] const Texts& texts() const { return texts_; }
  /// The texts that are stacks.
  [[nodiscard]] std::vector<TextId> stacks() const { return {stacks_.begin(), stacks_.end()}; }

 private:
  TextId read_text(std::uint32_t size);

  io::Descriptor file_;
  Ring* ring_ = nullptr;
  std::uint64_t read_ = 0;
  Time latest_ = 0;
  bool damaged_ = false;
  Texts texts_;
  std::set<TextId> stacks_{0};
  std::string text_;
};

}  // namespace yoke::watch
