// The watcher's end of the shared memory.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/base/descriptor.hpp"
#include "watch/events/cells.hpp"
#include "watch/events/stacks.hpp"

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

  /// None if no event waits. If the program wrote over the cells, the last event is a `blind`.
  std::optional<Event> next();

  /// Processes that outlive the program send no more. What they have sent can still be read.
  void close() { cells_->closed = true; }

  [[nodiscard]] const Texts& texts() const { return texts_; }
  /// The texts that are stacks.
  [[nodiscard]] std::vector<TextId> stacks() const { return stacks_.all(); }

 private:
  void give_back(CellId cell) {
    cells_->push(cells_->free, cell, cell, [] {});
  }
  bool collect();
  bool read_record(Record& record);

  io::Descriptor file_;
  Cells* cells_ = nullptr;
  std::vector<CellId> unread_;  ///< The oldest last.
  Time latest_ = 0;
  bool damaged_ = false;
  Texts texts_;
  Stacks stacks_{texts_};
  std::string bytes_;  ///< Of the latest record.
};

}  // namespace yoke::watch
