#include "sdk/run/run_command.hpp"

#include <utility>

#include "charts/draw.hpp"
#include "sdk/options/paths.hpp"
#include "sdk/run/recorders.hpp"

namespace yoke::cli {
namespace {

std::string contents_for(const std::string& option, const plugin::Result& result) {
  if (result.files.contains(option)) return result.files.at(option);
  if (!result.charts.contains(option)) {
    throw Error("the command has nothing for " + option + " to write");
  }
  return std::visit([](const auto& chart) { return to_svg(chart); }, result.charts.at(option));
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

void commit_result(std::optional<io::ResultFile>& file, const plugin::Result& result,
                   std::vector<io::OutputFile*> others) {
  if (!file) return io::commit_together(others);
  const Layout layout = result.layout();
  file->commit_with(std::move(others));
  result.edges.empty()
      ? file->write(layout, result.array.value())
      : file->write_histogram(layout, result.array.value(), result.edges, result.exact_edges);
}

Output::Output(const plugin::Command& command, const plugin::Arguments& arguments,
               const CommonOptions& options)
    : options_(options), stdout_is_taken_(writes_to_stdout(options.given)) {
  if (!options.output.empty()) file_.emplace(options.output);
  for (const plugin::Option& option : command.options) {
    if (option.file != plugin::FileUse::written || !arguments.has(option.name)) continue;
    own_files_.emplace(option.name, arguments.text(option.name));
    stdout_is_taken_ |= same_file(arguments.text(option.name), "/dev/stdout");
  }
}

Outcome Output::outcome(const std::string& command, Prepared& prepared,
                        charts::Timings<Report> timings) const {
  plugin::Result result = prepared.result();
  for (const CommandInput& source : prepared.host().sources()) {
    if (!source.ignored) continue;
    result.fields.push_back({"ignored", *source.ignored});
    if (*source.ignored == 0) continue;
    if (!result.text.ends_with('\n')) result.text += '\n';
    result.text += "left out as nodata: " + std::to_string(*source.ignored);
  }
  return {.command = command,
          .inputs = prepared.inputs(),
          .memory = prepared.host().placement(),
          .seconds = std::move(timings.seconds),
          .typical = std::move(timings.typical),
          .verified = options_.verify,
          .result = std::move(result),
          .explained = options_.explain};
}

void Output::conclude(const Outcome& outcome, std::vector<io::OutputFile*> others) {
  check_interrupt(options_.run);
  const plugin::Result& result = outcome.result;
  for (auto& [option, file] : own_files_) {
    file.write(contents_for(option, result));
    others.push_back(&file);
  }
  commit_result(file_, result, std::move(others));
  const auto put = [&](std::string_view text) {
    stdout_is_taken_ ? print_err(text) : print_out(text);
  };
  options_.json ? write_json(outcome, put) : put(for_people(outcome));
}

Reply run_command(const plugin::Command& command, const plugin::Arguments& arguments,
                  CommonOptions options) {
  refuse_idle_dump_at(options.given);
  Output output(command, arguments, options);
  Runtime runtime(options.runtime);
  auto host = std::make_unique<CommandHost>(command, arguments, options, runtime, true);
  host->log_notes();
  options.run = host->run_options();
  Recorders recorders(options, runtime);
  start_gpus_if_wanted(runtime, options);
  Prepared prepared(command, std::move(host));

  auto timings = charts::repeat({options.warmup, options.reps, options.run.stop}, [&](bool timed) {
    const plugin::Call call = recorders.needs_steps() ? nullptr : prepared.call();
    if (!timed) return call ? call(options.run) : runtime.run(prepared.fresh(), options.run);
    Report report = call ? recorders.record(call) : recorders.run(prepared.fresh());
    if (options.verify) prepared.verify();
    return report;
  });
  output.conclude(output.outcome(command.name, prepared, std::move(timings)), recorders.files());
  return {};
}

}  // namespace yoke::cli
