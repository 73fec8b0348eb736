// A list that is kept in a temporary file. The program waits for a watcher that falls behind, so
// records are only put by while it runs, and are made into text after it has ended.
#pragma once

#include <fcntl.h>

#include <cstdio>
#include <memory>
#include <type_traits>

#include "io/base/descriptor.hpp"
#include "yoke/error.hpp"

namespace yoke::watch {

template <class Item>
  requires std::is_trivially_copyable_v<Item>
class Spool {
 public:
  Spool() : file_(std::tmpfile()) {
    if (!file_) throw Error("cannot make a temporary file: " + io::errno_text());
    fcntl(fileno(file_.get()), F_SETFD, FD_CLOEXEC);
  }

  [[nodiscard]] bool empty() const { return empty_; }

  /// A failure is thrown by for_each(), so that it does not disturb the program.
  void push(const Item& item) {
    empty_ = false;
    if (std::fwrite(&item, sizeof item, 1, file_.get()) != 1) failure_ = io::errno_text();
  }

  template <class Visit>
  void for_each(Visit visit) {
    if (std::fseek(file_.get(), 0, SEEK_SET) != 0) failure_ = io::errno_text();
    if (!failure_.empty()) throw Error("cannot write a temporary file: " + failure_);
    for (Item item; std::fread(&item, sizeof item, 1, file_.get()) == 1;) visit(item);
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  std::unique_ptr<std::FILE, Close> file_;
  bool empty_ = true;
  std::string failure_;
};

}  // namespace yoke::watch
