#include "watch/program.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>

#include "watch/inbox.hpp"
#include "yoke/stats.hpp"

namespace yoke::watch {
namespace {

/// Sets a variable. A list keeps its other entries, after this one.
void set(cli::Words& environment, const std::string& name, std::string value, bool is_list) {
  const std::string prefix = name + '=';
  std::erase_if(environment, [&](const std::string& entry) {
    if (!entry.starts_with(prefix)) return false;
    if (is_list && entry != prefix) value += ':' + entry.substr(prefix.size());
    return true;
  });
  environment.push_back(prefix + value);
}

std::vector<char*> pointers_to(const cli::Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

/// It lies beside the runtime's library, in a build and in an installation.
std::string WatchedProgram::probe_path() {
  Dl_info runtime{};
  dladdr(reinterpret_cast<void*>(&text_sink), &runtime);
  const std::string path =
      std::filesystem::canonical(runtime.dli_fname).replace_filename("libyoke_watch.so");
  probe_ = io::Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!probe_) throw Error("cannot open the probe " + path + ": " + io::errno_text());
  // LD_PRELOAD has no way to quote its separators.
  return path.find_first_of(" :") == std::string::npos ? path : shared_path(probe_);
}

WatchedProgram::WatchedProgram(const cli::Words& words, const std::string& ring_path) {
  cli::Words environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  const std::string probe = probe_path();
  set(environment, ring_variable, ring_path, false);
  set(environment, "LD_PRELOAD", probe, true);
  set(environment, "CUDA_INJECTION64_PATH", probe, false);
  // AddressSanitizer would refuse to start behind another library.
  set(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", true);

  // The watcher outlives whatever ends the program, so as to report on it.
  sigemptyset(&handled_);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    sigaddset(&handled_, number);
  }
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  pthread_sigmask(SIG_BLOCK, &handled_, &mask_before_);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, &mask_before_);
  errno = posix_spawnp(&id_, words[0].c_str(), nullptr, &attributes, pointers_to(words).data(),
                       pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (errno != 0) throw InvalidArgument("cannot run " + words[0] + ": " + io::errno_text());
  static_cast<void>(
      std::signal(SIGXFSZ, SIG_IGN));  // A write of the watcher's should fail instead.
}

WatchedProgram::~WatchedProgram() {
  // A Ctrl-C that ended the program may still be pending here.
  const timespec no_time{};
  while (sigtimedwait(&handled_, nullptr, &no_time) > 0) {
  }
  pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
}

std::optional<Ending> WatchedProgram::poll(bool idle) {
  const timespec pause{0, idle ? 1'000'000 : 0};
  siginfo_t info{};
  const int number = sigtimedwait(&handled_, &info, &pause);
  // The terminal's signals reach the program by themselves.
  if (number > 0 && number != SIGCHLD && info.si_code == SI_USER) kill(id_, number);
  int status = 0;
  if (number != SIGCHLD || waitpid(id_, &status, WNOHANG) != id_) return std::nullopt;
  if (WIFSIGNALED(status)) return Ending{128 + WTERMSIG(status), WTERMSIG(status)};
  return Ending{WEXITSTATUS(status)};
}

}  // namespace yoke::watch
