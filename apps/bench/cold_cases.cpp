// What a user waits for who makes one call, or runs one command. Each run is a new process.
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "bench/bench.hpp"
#include "io/write/result_file.hpp"

namespace yoke::bench {
namespace {

namespace fs = std::filesystem;
using ChildArguments = std::vector<std::string>;

struct ColdCase {
  Case of;
  MakeProblem* make;
  /// For `yoke`. A last word of FILE stands for a file of the case's data.
  ChildArguments command;
};

std::vector<ColdCase> cold_cases(std::uint64_t scale, const std::string& kind) {
  std::vector<ColdCase> cases;
  const auto add = [&](const ChildArguments& command, DType dtype, std::uint64_t bytes,
                       const std::string& size, MakeProblem* make) {
    cases.push_back(
        {{command.front(), dtype, Memory::pageable, bytes, size + "/" + kind}, make, command});
  };
  for (const std::uint64_t bytes : {std::min<std::uint64_t>(scale / 4, 1 << 20), scale}) {
    const std::string size = size_text(bytes);
    const std::string rows = std::to_string(bytes / sizeof(double) / 1024);
    add({"hist", "FILE"}, DType::u8, bytes, size, histogram_problem);
    if (bytes == scale) add({"hist", "FILE"}, DType::u16, bytes, size, histogram_problem);
    add({"pad", "--dtype", "f64", "--rows", rows, "--cols", "1000", "--pad", "24"}, DType::f64,
        bytes, size, pad_problem);
    add({"reduce", "--op", "sum", "FILE"}, DType::f32, bytes, size, sum_problem);
  }
  const auto largest = static_cast<std::uint64_t>(std::sqrt(scale / 32));
  for (const std::uint64_t size : {largest / 16, largest / 2, largest}) {
    add({"matmul", "--dtype", "f32", "--size", std::to_string(size)}, DType::f32,
        3 * size * size * sizeof(float), std::to_string(size) + "^3", matmul_problem);
  }
  return cases;
}

/// A file in the temporary folder, for as long as this lives.
struct TemporaryFile {
  explicit TemporaryFile(std::string_view ending)
      : path(fs::temp_directory_path() / fmt::format("yoke-bench-{}{}", getpid(), ending)) {}
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path.c_str()); }

  std::string path;
};

/// Runs a program that lies beside this one, and returns what it printed.
std::string output_of(ChildArguments words) {
  words.front() = fs::read_symlink("/proc/self/exe").replace_filename(words.front());
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  const TemporaryFile output(".txt");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.path.c_str(),
                                   O_WRONLY | O_CREAT | O_EXCL, 0600);
  pid_t child = 0;
  int status = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0 || waitpid(child, &status, 0) != child || status != 0) {
    throw Error(words.front() + " failed");
  }
  return (std::ostringstream() << std::ifstream(output.path).rdbuf()).str();
}

/// Runs `command --OPTION POLICY` for each policy, and leaves the JSON that it printed in
/// `printed`.
std::vector<Runner> cold_runners(const Bench& bench, ChildArguments command, const char* option,
                                 std::string& printed) {
  std::vector<Runner> runners;
  command.insert(command.end(), {option, ""});
  for (const std::string policy : {"auto", "cpu", "gpu"}) {
    if (policy == "gpu" && bench.gpu() == nullptr) break;
    command.back() = policy;
    runners.push_back({.name = policy,
                       .run = [command, &printed] { printed = output_of(command); },
                       .warm_ups = 0});
  }
  runners.front().choice = [&printed] {
    return nlohmann::json::parse(printed).at("decision").at("choice").get<std::string>();
  };
  return runners;
}

/// From before the Runtime is made to the result.
nlohmann::json time_first_call(Problem& problem, const std::string& policy) {
  RunOptions options;
  if (policy != "auto") options.policy = policy == "cpu" ? Policy::cpu : Policy::gpu;
  std::optional<Runtime> runtime;
  Choice choice = Choice::cpu;
  const double seconds =
      time_once({policy, [&] { choice = problem.run(runtime.emplace(), options); }, [] {},
                 [&] { return problem.check(); }});
  return {{"seconds", seconds}, {"decision", {{"choice", name(choice)}}}};
}

}  // namespace

void first_call_cases(Bench& bench) {
  const Settings& settings = bench.settings();
  for (const auto& [of, make, command] : cold_cases(settings.bytes, "first-call")) {
    if (!bench.wants(of)) continue;
    if (!settings.first_call.empty()) {
      return fmt::print("{}\n", time_first_call(*make(bench, of), settings.first_call).dump());
    }
    std::string printed;
    std::vector<Runner> runners = cold_runners(
        bench, {"yoke-bench", "--size", std::to_string(settings.bytes), "--filter", of.name()},
        "--first-call", printed);
    for (Runner& runner : runners)
      runner.own_seconds = [&] {
        return nlohmann::json::parse(printed).at("seconds").get<double>();
      };
    bench.run(of, runners);
  }
}

void process_cases(Bench& bench) {
  for (auto [of, make, command] : cold_cases(bench.settings().bytes, "process")) {
    if (!bench.wants(of)) continue;
    const TemporaryFile input(".npy");
    if (command.back() == "FILE") {
      const View data = bench.data(of);
      io::ResultFile(input.path).write({of.dtype, {data.size}}, data);
      command.back() = input.path;
    }
    command.insert(command.begin(), "yoke");
    command.insert(command.end(), {"--json", "--explain"});
    std::string printed;
    std::optional<nlohmann::json> agreed;
    std::vector<Runner> runners = cold_runners(bench, command, "--policy", printed);
    for (Runner& runner : runners) {
      runner.check = [&] {
        nlohmann::json result = nlohmann::json::parse(printed).at("result");
        result.erase("extent_seconds");
        if (!agreed) agreed = result;
        return result == agreed.value();
      };
    }
    bench.run(of, runners);
  }
}

}  // namespace yoke::bench
