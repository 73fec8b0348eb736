#include "sdk/options/common_options.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "io/formats/input_file.hpp"
#include "sdk/options/logging.hpp"
#include "sdk/options/paths.hpp"
#include "yoke/detail/number.hpp"

namespace yoke::cli {
namespace {

using plugin::Arguments;

constexpr std::size_t most_devices = 64;

OptionGroup data_group() {
  return {"Data",
          {{.name = "--dtype", .help = "Element type", .choices = names_of(all_dtypes)},
           {"--size", "Elements of seeded or raw data", "N"},
           {"--rows", "Rows of seeded or raw data", "N"},
           {"--cols", "Columns of seeded or raw data", "N"},
           {"--seed", "Seed of the data that stands in for files", "N", "0"},
           {"--format", "The files' format, if content and extension do not tell", "NAME"},
           {.name = "--endian", .help = "Byte order of a raw file", .choices = {"little", "big"}},
           {"--offset", "Bytes to skip in a raw file", "N"},
           {"--page", "The page of a TIFF stack, from 0", "N|all"},
           {.name = "--decimal", .help = "Decimal mark of a text file", .choices = {".", ","}},
           {"--skip-rows", "Rows above the numbers in a text file", "N"},
           {"--stream", "Read the files during the run (default past 256 MiB, if the command can)"},
           {.name = "--memory",
            .help = "Where the data lies (default pinned for a GPU share, or else pageable)",
            .choices = names_of(all_memories)},
           {"--columns", "The columns of a table, by name or by number from 1", "A[,B...]"},
           {"--nodata",
            "A further value for hist and reduce to leave out; none takes samples as stored",
            "V|none"}}};
}

OptionGroup sharing_group() {
  return {"Sharing the work",
          {{"--policy", "How the sides share the tasks", "", "auto", names_of(all_policies)},
           {"--alpha", "The CPU's share, from 0 to 1; implies --policy static", "A"},
           {"--threads", "CPU workers (default one for each core)", "N"},
           {"--cpu-backend", "What runs the CPU workers", "", "tbb", names_of(all_backends)},
           {"--device", "auto, none, emulated[,emulated...] or ID[,ID...]", "LIST", "auto"},
           {"--launch", "How work reaches the GPU", "", "auto", names_of(all_launches)},
           {"--blocks", "Blocks in the grid", "N"},
           {"--block-threads", "Threads in a block, a multiple of 32", "N"},
           {"--task-size", "Elements in a task", "N"},
           {"--gpu-memory",
            "The most that Arrays may keep on each GPU (default most of what is free)", "BYTES"},
           {"--explain", "Say who was given the work, and from which estimates"}}};
}

OptionGroup running_group() {
  return {"Running",
          {{"--warmup", "Untimed repetitions", "N", "0"},
           {"--reps", "Timed repetitions, of which the median is reported", "N", "1"},
           {"--timeout", "Fail a run that takes longer", "SECONDS"},
           {"--verify", "Compare each timed repetition with the plain reference"},
           {"--plugin", "Add the commands of a shared library", "FILE"}}};
}

OptionGroup output_group() {
  return {"Output",
          {{"-o,--output", "Write the result as .npy or .csv", "FILE"},
           {"--json", "Print one JSON object and nothing else"},
           {"--log-level", "What is logged to stderr", "", "warning", log_levels()},
           {"-v,--verbose", "The same as --log-level debug"}}};
}

std::optional<std::uint64_t> whole_if_given(const Arguments& arguments, std::string_view option) {
  return arguments.has(option) ? std::optional(arguments.whole(option)) : std::nullopt;
}

/// 0, which leaves the choice to yoke, if the option is absent.
unsigned tuned(const Arguments& arguments, std::string_view option, unsigned most) {
  return arguments.has(option) ? static_cast<unsigned>(arguments.whole(option, {1, most})) : 0;
}

std::string text_if_given(const Arguments& arguments, std::string_view option) {
  return arguments.has(option) ? arguments.text(option) : "";
}

io::ReadOptions read_file_options(const Arguments& arguments) {
  io::ReadOptions read{.offset = whole_if_given(arguments, "--offset"),
                       .size = whole_if_given(arguments, "--size"),
                       .rows = whole_if_given(arguments, "--rows"),
                       .cols = whole_if_given(arguments, "--cols"),
                       .skip_rows = whole_if_given(arguments, "--skip-rows")};
  read.all_pages = text_if_given(arguments, "--page") == "all";
  if (!read.all_pages) read.page = whole_if_given(arguments, "--page");
  if (arguments.has("--format")) read.format = io::parse_format(arguments.text("--format"));
  if (arguments.has("--dtype")) read.dtype = arguments.choice("--dtype", all_dtypes);
  if (arguments.has("--decimal")) read.decimal = arguments.text("--decimal").front();
  if (arguments.has("--endian")) {
    read.endian = arguments.text("--endian") == "big" ? std::endian::big : std::endian::little;
  }
  return read;
}

DataOptions read_data_options(const Arguments& arguments, const Words& files) {
  DataOptions data{files, read_file_options(arguments), arguments.whole("--seed")};
  if (arguments.has("--columns")) data.read.columns = split(arguments.text("--columns"), ',');
  if (std::ranges::count(data.read.columns, "") != 0) {
    throw InvalidArgument("--columns has an empty item");
  }
  const std::string nodata = text_if_given(arguments, "--nodata");
  data.read.skip_nodata = nodata != "none";
  if (!nodata.empty() && nodata != "none") {
    data.read.nodata = Scalar::parse(nodata);
    if (!data.read.nodata)
      throw InvalidArgument("--nodata takes a number or none, not '" + nodata + "'");
  }
  return data;
}

void read_policy(const Arguments& arguments, RunOptions& run) {
  run.policy = arguments.choice("--policy", all_policies);
  if (!arguments.has("--alpha")) return;
  if (arguments.has("--policy") && run.policy != Policy::static_split) {
    throw InvalidArgument("--alpha goes only with --policy static");
  }
  run.policy = Policy::static_split;
  const double alpha = arguments.real("--alpha");
  run.alpha = alpha;
  if (alpha < 0 || alpha > 1) {
    throw InvalidArgument("--alpha takes a share from 0 to 1, not " + arguments.text("--alpha"));
  }
}

std::chrono::nanoseconds read_timeout(const Arguments& arguments) {
  const double seconds = arguments.real("--timeout");
  if (seconds <= 0 || seconds > 1e9) {
    throw InvalidArgument("--timeout takes more than 0 and up to 1e9 seconds, not " +
                          arguments.text("--timeout"));
  }
  return std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

RunOptions read_run_options(const Arguments& arguments, std::stop_token stop) {
  RunOptions run{.launch = arguments.choice("--launch", all_launches),
                 .blocks = tuned(arguments, "--blocks", max_blocks),
                 .block_threads = tuned(arguments, "--block-threads", 1024),
                 .stop = std::move(stop)};
  if (run.block_threads % 32 != 0) {
    throw InvalidArgument("--block-threads takes a multiple of 32, not " +
                          arguments.text("--block-threads"));
  }
  if (arguments.has("--timeout")) run.timeout = read_timeout(arguments);
  read_policy(arguments, run);
  return run;
}

RuntimeOptions read_runtime_options(const Arguments& arguments) {
  const bool verbose = arguments.has("-v") && !arguments.has("--log-level");
  return {.threads = tuned(arguments, "--threads", max_threads),
          .cpu_backend = arguments.choice("--cpu-backend", all_backends),
          .devices = read_devices(arguments, "--device"),
          .logger = stderr_logger(verbose ? "debug" : arguments.text("--log-level")),
          .gpu_memory = whole_if_given(arguments, "--gpu-memory")};
}

std::vector<SyncPoint> read_placements(const Arguments& arguments) {
  std::vector<SyncPoint> points;
  for (const Arguments& item : arguments.items("--dump-at")) {
    const SyncPoint point = item.choice("--dump-at", all_sync_points);
    if (std::ranges::count(points, point) == 0) points.push_back(point);
  }
  return points;
}

}  // namespace

OptionGroup recording_group() {
  return {"Recording",
          {{"--stats", "Write a gem5 stats.txt, or JSON lines to a .jsonl", "FILE"},
           {"--dump-at", "after-launch, after-cpu-join, after-gpu-sync or after-both", "LIST",
            "after-both"},
           {"--trace", "Write a Chrome trace", "FILE"},
           {"--nvtx", "Mark runs and claims for Nsight Systems"},
           {"--m5ops", "Issue gem5's pseudo-instructions; only in gem5, or under yoke watch"}}};
}

void read_recording(const Arguments& arguments, CommonOptions& options) {
  options.dump_at = read_placements(arguments);
  options.m5ops = arguments.has("--m5ops");
  options.nvtx = arguments.has("--nvtx");
  options.stats = text_if_given(arguments, "--stats");
  options.trace = text_if_given(arguments, "--trace");
}

void refuse_idle_dump_at(const Arguments& arguments) {
  if (!arguments.has("--dump-at") || arguments.has("--stats") || arguments.has("--trace") ||
      arguments.has("--m5ops")) {
    return;
  }
  throw InvalidArgument("--dump-at needs --stats, --trace or --m5ops");
}

std::vector<OptionGroup> with_common_options(std::vector<plugin::Option> own) {
  return {{"Options", std::move(own), true},
          data_group(),
          sharing_group(),
          running_group(),
          output_group(),
          recording_group()};
}

void check_interrupt(const RunOptions& run) {
  if (run.stop.stop_requested()) throw Cancelled("the run was cancelled");
}

Devices read_devices(const Arguments& arguments, std::string_view option) {
  const std::string& list = arguments.text(option);
  if (list == "auto") return {};
  if (list == "none") return Devices::none();
  const Words items = split(list, ',');
  if (items.size() > most_devices) {
    throw InvalidArgument(std::string(option) + " takes at most " + std::to_string(most_devices) +
                          " devices");
  }
  if (std::ranges::count(items, "emulated") == std::ssize(items)) {
    return Devices::emulated(std::vector<EmulatedGpu>(items.size()));
  }
  std::vector<int> ids;
  for (const std::string& item : items) {
    const std::optional<std::uint16_t> id = detail::read_number<std::uint16_t>(item);
    if (!id) {
      throw InvalidArgument(std::string(option) +
                            " takes auto, none, emulated[,emulated...] or ID[,ID...], not '" +
                            list + "'");
    }
    ids.push_back(*id);
  }
  return Devices::cuda(std::move(ids));
}

CommonOptions read_common_options(const Parsed& parsed, std::stop_token stop) {
  const Arguments& arguments = parsed.common;
  CommonOptions options{
      .given = arguments,
      .runtime = read_runtime_options(arguments),
      .run = read_run_options(arguments, std::move(stop)),
      .data = read_data_options(arguments, parsed.operands),
      .task_size = tuned(arguments, "--task-size", std::numeric_limits<unsigned>::max()),
      .warmup = static_cast<unsigned>(arguments.whole("--warmup", {0, max_reps})),
      .reps = static_cast<unsigned>(arguments.whole("--reps", {1, max_reps})),
      .stream = arguments.has("--stream"),
      .verify = arguments.has("--verify"),
      .json = arguments.has("--json"),
      .explain = arguments.has("--explain"),
      .output = output_path(arguments)};
  read_recording(arguments, options);
  if (arguments.has("--memory")) options.memory = arguments.choice("--memory", all_memories);
  return options;
}

}  // namespace yoke::cli
