// Writes a file so that a failure, a full disk or a kill leaves the old one whole.
#pragma once

#include <memory>
#include <ostream>
#include <span>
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

  /// These throw Error if the system fails them, after which the file cannot be committed.
  void write(std::string_view bytes);
  /// All of a commit that may well fail, as on a full disk. Only the rename is left.
  void finish();
  void commit();

 private:
  class Sink;

  template <class Step>
  void attempt(Step step);

  std::string path_;
  std::unique_ptr<Sink> sink_;
};

/// Finishes them all before it commits any, so that a failure leaves all the old ones.
void commit_together(std::span<OutputFile* const> files);

/// Writes to a file, and throws what that throws.
class OutputStream : private std::streambuf, public std::ostream {
 public:
  explicit OutputStream(OutputFile& file) : std::ostream(this), file_(file) { exceptions(badbit); }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override;
  int overflow(int byte) override;

  OutputFile& file_;
};

/// Replaces the file at `path` in one step.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace yoke::io
