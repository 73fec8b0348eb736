// Writes a file so that a failure, a full disk or a kill leaves the old one whole.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace yoke::io {

/// The bytes go to a temporary file, which commit() renames over the target. Without a commit the
/// target stays as it was. A symbolic link is followed, and a replaced file keeps its permissions.
/// A device, a pipe or an open descriptor, such as /dev/stdout, is written directly.
class OutputFile {
 public:
  /// Throws InvalidArgument if `path` cannot be written, so make one before the work starts.
  explicit OutputFile(std::string path);
  OutputFile(OutputFile&&) noexcept;
  OutputFile& operator=(OutputFile&&) noexcept;
  ~OutputFile();

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Both throw Error if the system fails them, after which the file cannot be committed.
  void write(std::string_view bytes);
  void commit();

 private:
  class Sink;

  template <class Step>
  void attempt(Step step);

  std::string path_;
  std::unique_ptr<Sink> sink_;
};

/// Replaces the file at `path` in one step.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace yoke::io
