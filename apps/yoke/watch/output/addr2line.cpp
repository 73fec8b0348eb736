#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <fstream>

#include "io/base/descriptor.hpp"
#include "watch/output/places.hpp"
#include "yoke/detail/number.hpp"

namespace yoke::watch {
namespace {

std::string path_of(const io::Descriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

/// "/path/file.cu:12 (discriminator 3)", where a part that is not known is "??" or "?".
Frame frame_at(const std::string& function, const std::string& place) {
  const std::size_t colon = place.rfind(':');
  if (colon == std::string::npos) return {};
  const std::string line = place.substr(colon + 1, place.find(' ', colon) - colon - 1);
  return {function == "??" ? "" : function, place.substr(0, colon),
          place.starts_with("??") ? 0 : detail::read_number<std::uint64_t>(line).value_or(0)};
}

}  // namespace

std::map<std::uint64_t, CallStack> addr2line(const std::string& module,
                                             const std::vector<std::uint64_t>& addresses) {
  // Files in memory, unlike pipes, never fill.
  const io::Descriptor questions(memfd_create("addresses", MFD_CLOEXEC));
  const io::Descriptor answers(memfd_create("places", MFD_CLOEXEC));
  std::string list;
  for (const std::uint64_t address : addresses) list += fmt::format("{:#x}\n", address);
  if (!questions.write_all(list) || lseek(questions.get(), 0, SEEK_SET) != 0) return {};

  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, questions.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, answers.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const std::array<const char*, 5> words{"addr2line", "-afiC", "-e", module.c_str(), nullptr};
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, words[0], &streams, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) return {};
  waitpid(child, nullptr, 0);

  // Each address is echoed, and then each of its frames is two lines.
  std::map<std::uint64_t, CallStack> found;
  std::ifstream lines(path_of(answers));
  std::uint64_t address = 0;
  for (std::string line, place; std::getline(lines, line);) {
    if (line.starts_with("0x")) {
      address = detail::read_number<std::uint64_t>(line.substr(2), 16).value_or(0);
    } else if (std::getline(lines, place)) {
      found[address].push_back(frame_at(line, place));
    }
  }
  return found;
}

}  // namespace yoke::watch
