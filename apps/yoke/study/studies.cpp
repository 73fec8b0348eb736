#include "study/studies.hpp"

namespace yoke {

std::vector<cli::Study> cli::built_in_studies() {
  return {study::sync_study(), study::alpha_study(), study::reduce_study(), study::barrier_study(),
          study::timeline_study()};
}

namespace study {

plugin::Option svg_option(const std::string& study) {
  return {"--svg", "Where to draw the chart", "FILE", "yoke-" + study + ".svg"};
}

io::OutputFile open_chart(const cli::StudyRequest& request) {
  if (!request.options.output.empty()) {
    throw InvalidArgument("a study has no result for -o; --svg FILE names its chart");
  }
  return io::OutputFile(request.arguments.text("--svg"));
}

void save(io::OutputFile& file, const std::string& text) {
  file.write(text);
  file.commit();
}

}  // namespace study
}  // namespace yoke
