#include "io/write/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <climits>
#include <cstdio>
#include <optional>
#include <random>

#include "io/base/descriptor.hpp"
#include "io/base/message.hpp"
#include "yoke/detail/number.hpp"

namespace yoke::io {
namespace {

/// A system call failed. The caller knows which path to name.
struct SystemFailure : Error {
  SystemFailure() : Error(errno_text()) {}
};

void require(bool succeeded) {
  if (!succeeded) throw SystemFailure();
}

/// With its final slash.
std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

/// The N of /dev/fd/N or /proc/self/fd/N, which is where /dev/stdout leads.
std::optional<int> descriptor_named(const std::string& path) {
  const std::string folder = folder_of(path);
  if (folder != "/dev/fd/" && folder != "/proc/self/fd/") return std::nullopt;
  return detail::read_number<int>(std::string_view(path).substr(folder.size()));
}

/// Where the links lead, whether or not a file is there yet.
std::string follow_links(std::string path) {
  constexpr int most_links = 40;  // As in Linux.
  for (int links = 0; links < most_links; ++links) {
    std::string target(PATH_MAX, '\0');
    const ssize_t length = readlink(path.c_str(), target.data(), target.size());
    if (length < 0 || descriptor_named(path)) return path;
    target.resize(length);
    path = target.starts_with('/') ? target : folder_of(path).append(target);
  }
  errno = ELOOP;
  throw SystemFailure();
}

std::string unused_name_beside(const std::string& path) {
  std::random_device random;
  return fmt::format("{}.yoke-{:08x}{:08x}.tmp", folder_of(path), random(), random());
}

}  // namespace

class OutputFile::Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  ~Sink() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
  }

  void open(const std::string& path) {
    const std::string target = follow_links(path);
    struct stat old{};
    const bool exists = stat(target.c_str(), &old) == 0;
    require(exists || (errno == ENOENT && !target.empty()));
    if (const std::optional<int> number = descriptor_named(target)) {
      // Opening it again would write over what a shell's `>` or `>>` has put there.
      file_ = Descriptor(fcntl(*number, F_DUPFD_CLOEXEC, 0));
    } else if (exists && !S_ISREG(old.st_mode)) {
      file_ = Descriptor(::open(target.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
    } else {
      // A rename would replace a read-only file without asking.
      require(!exists || access(target.c_str(), W_OK) == 0);
      open_temporary(target, exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE);
      if (exists) take_permissions(old);
    }
    require(static_cast<bool>(file_));
  }

  void write(std::string_view bytes) {
    // Larger saves few system calls, and costs a copy.
    constexpr std::size_t buffer_size = std::size_t{1} << 16;
    if (buffer_.size() + bytes.size() > buffer_size) flush();
    if (bytes.size() > buffer_size) {
      require(file_.write_all(bytes));
    } else {
      buffer_ += bytes;
    }
  }

  void finish() {
    flush();
    if (target_.empty() || std::exchange(finished_, true)) return;
    // Some file systems report a full disk only now. It also keeps a crash from leaving the new
    // name on an empty file.
    require(fdatasync(file_.get()) == 0 || errno == EINVAL);
    if (temporary_.empty()) {
      const std::string name = unused_name_beside(target_);
      const std::string self = fmt::format("/proc/self/fd/{}", file_.get());
      require(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0);
      temporary_ = name;
    }
  }

  void commit() {
    finish();
    if (target_.empty()) return;
    require(std::rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
  }

 private:
  /// The file has no name where the file system allows it, so that a kill leaves nothing behind.
  void open_temporary(const std::string& target, mode_t mode) {
    target_ = target;
    if (access("/proc/self/fd", X_OK) == 0) {
      file_ = Descriptor(::open(folder_of(target).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
    }
    if (file_) return;
    // In a simulator, every process draws the same names.
    do {
      const std::string name = unused_name_beside(target);
      file_ = Descriptor(::open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
      if (file_) temporary_ = name;
    } while (!file_ && errno == EEXIST);
    require(static_cast<bool>(file_));
  }

  /// As far as this user and file system may: only root can give a file away.
  void take_permissions(const struct stat& old) const {
    for (const uid_t owner : {old.st_uid, static_cast<uid_t>(-1)}) {
      if (fchown(file_.get(), owner, old.st_gid) == 0) break;
    }
    fchmod(file_.get(), old.st_mode & ACCESSPERMS);
  }

  void flush() {
    require(file_.write_all(buffer_));
    buffer_.clear();
  }

  Descriptor file_;
  std::string buffer_;
  std::string target_;     ///< Empty if file_ is written directly.
  std::string temporary_;  ///< Empty while file_ has no name of its own.
  bool finished_ = false;
};

OutputFile::OutputFile(std::string path) : path_(std::move(path)), sink_(std::make_unique<Sink>()) {
  try {
    sink_->open(path_);
  } catch (const SystemFailure& failure) {
    refuse("cannot write {}: {}", path_, failure.what());
  }
}

OutputFile::OutputFile(OutputFile&&) noexcept = default;
OutputFile& OutputFile::operator=(OutputFile&&) noexcept = default;
OutputFile::~OutputFile() = default;

template <class Step>
void OutputFile::attempt(Step step) {
  if (!sink_) throw Error(fmt::format("cannot write {}: it is closed", path_));
  try {
    step();
  } catch (const SystemFailure& failure) {
    sink_.reset();
    throw Error(fmt::format("cannot write {}: {}", path_, failure.what()));
  }
}

void OutputFile::write(std::string_view bytes) {
  attempt([&] { sink_->write(bytes); });
}

void OutputFile::finish() {
  attempt([&] { sink_->finish(); });
}

void OutputFile::commit() {
  attempt([&] { sink_->commit(); });
  sink_.reset();
}

void commit_together(std::span<OutputFile* const> files) {
  for (OutputFile* file : files) file->finish();
  for (OutputFile* file : files) file->commit();
}

std::streamsize OutputStream::xsputn(const char* bytes, std::streamsize count) {
  file_.write({bytes, static_cast<std::size_t>(count)});
  return count;
}

int OutputStream::overflow(int byte) {
  if (byte != EOF) file_.write(std::string(1, static_cast<char>(byte)));
  return 0;
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace yoke::io
