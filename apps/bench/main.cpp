// yoke-bench: yoke against its peers, and against the machine's limits.
#include <fmt/format.h>
#include <getopt.h>

#include <csignal>

#include "bench/bench.hpp"
#include "bench/output.hpp"
#include "io/write/output_file.hpp"
#include "yoke/detail/text.hpp"
#include "yoke/scalar.hpp"

namespace yoke::bench {
namespace {

constexpr const char* usage = R"(Usage: yoke-bench [OPTIONS]

  --filter TEXT  only the cases whose name contains TEXT; may be repeated
  --size BYTES   of the main cases (2147483648); the others scale with it
  --reps N       timed turns for each runner (5); some cases take more
  --race SECONDS how much longer a case may go on if its race is too close to call (3)
  --full         also sweep four times that size
  --json         a list of rows on stdout; the table goes to stderr
  --svg FILE     a chart of the main cases

Ctrl-C or SIGTERM ends it after the case in hand, with the rows so far and exit status 1.
)";

void stop_on_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

std::uint64_t whole_number(const char* option, std::uint64_t least, std::uint64_t most) {
  const std::uint64_t value =
      Scalar::parse(optarg).value_or(-1).to<std::uint64_t>().value_or(most + 1);
  if (value >= least && value <= most) return value;
  throw InvalidArgument(
      fmt::format("{} must be a whole number from {} to {}", option, least, most));
}

/// Nothing for --help.
std::optional<Settings> parse(int argc, char** argv) {
  const std::array<option, 10> options{{{"filter", required_argument, nullptr, 'f'},
                                        {"size", required_argument, nullptr, 's'},
                                        {"reps", required_argument, nullptr, 'r'},
                                        {"race", required_argument, nullptr, 'c'},
                                        {"first-call", required_argument, nullptr, '1'},
                                        {"full", no_argument, nullptr, 'a'},
                                        {"json", no_argument, nullptr, 'j'},
                                        {"svg", required_argument, nullptr, 'g'},
                                        {"help", no_argument, nullptr, 'h'},
                                        {}}};
  Settings settings;
  bool help = false;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread so far.
  for (int key = 0; (key = getopt_long(argc, argv, "h", options.data(), nullptr)) != -1;) {
    if (key == '?') throw InvalidArgument("see yoke-bench --help");
    if (key == 'g') settings.svg = optarg;
    if (key == 'f') settings.filters.emplace_back(optarg);
    // Whole pages, so that each size made from it holds whole elements.
    if (key == 's')
      settings.bytes = whole_number("--size", 1 << 20, std::uint64_t{2} << 30) >> 12 << 12;
    if (key == 'r') settings.rounds = static_cast<unsigned>(whole_number("--reps", 1, 10'000));
    if (key == 'c')
      settings.close_race_seconds = static_cast<double>(whole_number("--race", 0, 3600));
    if (key == '1') settings.first_call = optarg;
    if (key == 'a') settings.full = true;
    if (key == 'j') settings.json = true;
    if (key == 'h') help = true;
  }
  if (optind < argc) throw InvalidArgument(std::string("unexpected argument ") + argv[optind]);
  return help ? std::nullopt : std::optional(settings);
}

void run(const Settings& settings) {
  stop_on_signals();
  Bench bench(settings);
  if (!settings.first_call.empty()) return first_call_cases(bench);
  Runtime& runtime = bench.runtime();
  const std::string gpu =
      bench.gpu() != nullptr ? runtime.gpus().front().name : "no GPU: " + runtime.why_no_gpu();
  const std::string machine = std::to_string(runtime.threads()) + " threads, " + gpu;
  std::fprintf(bench.table(), "%s\n", machine.c_str());

  for (const auto cases : {limit_cases, histogram_cases, pad_cases, reduce_cases, overhead_cases,
                           sweep_cases, scaling_cases, load_cases, matmul_cases, array_cases,
                           chain_cases, first_call_cases, process_cases}) {
    cases(bench);
  }
  const std::vector<Row>& all = bench.rows();
  if (all.empty() && interrupted) throw Cancelled("interrupted before the first case");
  if (all.empty()) throw InvalidArgument("no case that this machine can run matches the filter");
  if (settings.json) std::fputs(as_json(all).c_str(), stdout);
  if (settings.svg) io::write_file(*settings.svg, as_svg(all, machine));
  if (interrupted) throw Cancelled("interrupted, so the later cases are missing");
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  try {
    if (const auto settings = yoke::bench::parse(argc, argv)) {
      yoke::bench::run(*settings);
    } else {
      std::fputs(yoke::bench::usage, stdout);
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "yoke-bench: %s\n", yoke::detail::printable(error.what(), "\n").c_str());
    return dynamic_cast<const yoke::InvalidArgument*>(&error) != nullptr ? 2 : 1;
  }
}
