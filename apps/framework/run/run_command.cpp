#include "framework/run/run_command.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "framework/data/prepared.hpp"
#include "framework/data/streaming.hpp"
#include "framework/options/paths.hpp"
#include "framework/run/outcome.hpp"
#include "framework/run/recorders.hpp"

namespace yoke::cli {
namespace {

std::vector<Report> repeat(Prepared& prepared, Runtime& runtime, Recorders& recorders,
                           const CommonOptions& options) {
  for (unsigned rep = 0; rep < options.warmup; ++rep) runtime.run(prepared.fresh(), options.run);
  std::vector<Report> reports;
  for (unsigned rep = 0; rep < options.reps; ++rep) {
    reports.push_back(recorders.run(prepared.fresh()));
    if (options.verify) prepared.verify();
    check_interrupt(options.run);
  }
  std::ranges::sort(reports, {}, &Report::seconds);
  return reports;
}

View array_of(const plugin::Result& result) {
  if (!result.array) throw InvalidArgument("this command has no array for -o to write");
  return *result.array;
}

io::Layout layout_of(const plugin::Result& result) {
  const View array = array_of(result);
  io::Layout layout{array.dtype, result.shape.value_or(plugin::Shape{array.size}), result.colour};
  if (layout.size() == array.size) return layout;
  throw Error("the command's result has " + std::to_string(array.size) +
              " elements, but says that it is " + layout.text());
}

}  // namespace

// Starting CUDA is slow. It must not fall in a run that the user means to measure, and a one-shot
// run that may never need it must not wait for it.
void start_gpus_if_wanted(Runtime& runtime, const CommonOptions& options) {
  const Policy policy = options.run.policy;
  const bool asked = asks_for_gpu(options.run);
  if (!asked && (policy != Policy::automatic || options.warmup == 0)) return;
  if (runtime.gpus().empty() && asked && policy != Policy::dynamic) {
    throw Unsupported("--policy " + std::string(name(policy)) +
                      " needs a GPU: " + runtime.why_no_gpu());
  }
}

void write_result(io::ResultFile& file, const plugin::Result& result) {
  const View array = array_of(result);
  if (result.edges.empty()) {
    file.write(layout_of(result), array);
  } else {
    file.write_histogram(array.as<std::uint64_t>(), result.edges);
  }
}

void check_interrupt(const RunOptions& run) {
  if (run.stop.stop_requested()) throw Cancelled("the run was cancelled");
}

Reply run_command(const plugin::Command& command, const plugin::Arguments& arguments,
                  CommonOptions options) {
  if (arguments.has("--dump-at") && options.stats.empty() && options.trace.empty() &&
      !options.m5ops) {
    throw InvalidArgument("--dump-at needs --stats, --trace or --m5ops");
  }
  const bool stdout_is_taken = writes_to_stdout(arguments);
  std::optional<io::ResultFile> result_file;
  if (!options.output.empty()) result_file.emplace(options.output);
  Runtime runtime(options.runtime);
  std::vector<Source> sources = open_sources(command, options.data);
  const auto streaming = Streaming::if_wanted(command, arguments, sources, options);
  Recorders recorders(options, runtime);
  start_gpus_if_wanted(runtime, options);

  Prepared prepared(command, arguments, options, runtime, std::move(sources));
  const Outcome outcome{.command = command.name,
                        .inputs = prepared.inputs(),
                        .memory = streaming ? streamed : name(prepared.memory()),
                        .reports = repeat(prepared, runtime, recorders, options),
                        .verified = options.verify,
                        .result = prepared.result(),
                        .explained = options.explain};
  std::string text = options.json ? json_line(as_json(outcome)) : for_people(outcome);

  check_interrupt(options.run);
  if (result_file) layout_of(outcome.result);  // Refuses before any file is replaced.
  // The result goes last: where it replaces the input, a failure must mean that it did not.
  recorders.commit();
  if (result_file) write_result(*result_file, outcome.result);
  return stdout_is_taken ? Reply{.err = std::move(text)} : Reply{.out = std::move(text)};
}

}  // namespace yoke::cli
