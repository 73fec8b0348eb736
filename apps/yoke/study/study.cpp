#include "study/study.hpp"

#include <utility>

#include "io/write/output_file.hpp"
#include "sdk/base/terminal.hpp"

namespace yoke::study {

std::vector<Study> built_in_studies() {
  const cli::Words records{"--stats", "--trace"};
  std::vector<Study> studies{
      {"sync", "Show what a stats dump sees at each sync point, and what waiting costs", sync_study,
       cli::Words{"--policy", "--alpha"}, true,
       std::vector<plugin::Option>{{"--waits", "Kernels to wait for in each way", "N", "40"}}},
      {"alpha", "Time every static split of a workload, beside dynamic and auto", alpha_study,
       cli::Words{"--policy", "--alpha", "--stats", "--trace"}, true,
       std::vector<plugin::Option>{{"--steps", "Steps from alpha 0 to 1", "N", "10"}}},
      {"reduce", "Time the reduction strategies side by side on a GPU", reduce_study, records},
      {"barrier", "Time five ways to synchronize across a GPU's blocks, by grid size",
       barrier_study, records},
      {"timeline", "Draw what the CPU threads, the link and the GPU do during one run",
       timeline_study, records, true}};
  for (Study& study : studies) {
    study.options.push_back(
        {"--svg", "Where to draw the chart", "FILE", "yoke-" + study.name + ".svg"});
  }
  return studies;
}

std::string Study::run(const StudyRequest& request) const {
  const plugin::Arguments& given = request.options.given;
  if (given.has("-o")) {
    throw InvalidArgument("a study has no result for -o; --svg FILE names its chart");
  }
  cli::refuse_options(given, {"--dump-at", "--explain", "--m5ops", "--nvtx"}, "a study");
  cli::refuse_options(given, refuses, "this study");
  // Opened first, so that a bad path is refused before the work starts.
  std::map<std::string, io::OutputFile> files;
  for (const std::string option : {"--svg", "--stats", "--trace"}) {
    if (option == "--svg" || given.has(option)) files.emplace(option, given.text(option));
  }
  StudyResult result = measure(request);
  std::vector<io::OutputFile*> written;
  for (auto& [option, file] : files) written.emplace_back(&file)->write(result.files.at(option));
  io::commit_together(written);
  if (!request.options.json) return result.text + cli::shown(given.text("--svg")) + '\n';
  result.json["svg"] = given.text("--svg");
  return cli::json_line(std::move(result.json));
}

}  // namespace yoke::study
