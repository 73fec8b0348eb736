// Reads the numbers of one of Chai's text files, in order.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace yoke::chai {

/// Every refusal is an InvalidArgument with the path and the line. `what` names a value in one.
class NumberFile {
 public:
  explicit NumberFile(const std::string& path);
  ~NumberFile();

  std::int64_t whole(const char* what, std::int64_t least, std::int64_t most);
  /// A finite one.
  double real(const char* what);
  /// For a table: the next numbers are a line of their own, with so many of them.
  void begin_line(std::size_t count, const char* what);
  /// Refuses a file that could not hold so many numbers, before room is made for them.
  void require_room_for(std::uint64_t numbers) const;
  [[nodiscard]] bool has_more();
  /// Refuses any more numbers, which would come after `what`.
  void end(const std::string& what);
  [[noreturn]] void refuse(const std::string& problem) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace yoke::chai
