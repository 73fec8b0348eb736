#include "study/figure.hpp"

#include "io/write/output_file.hpp"
#include "yoke/error.hpp"

namespace yoke::study {

plugin::Option svg_option(const std::string& study) {
  return {.name = "--svg",
          .help = "Where to draw the chart",
          .values = "FILE",
          .fallback = "yoke-" + study + ".svg"};
}

Figure::Figure(const cli::StudyRequest& request) {
  if (!request.options.output.empty()) {
    throw InvalidArgument("a study has no result for -o; --svg FILE names its chart");
  }
  file_ = std::make_unique<io::OutputFile>(request.arguments.text("--svg"));
}

Figure::~Figure() = default;

const std::string& Figure::path() const { return file_->path(); }

void Figure::save(const std::string& svg) {
  file_->write(svg);
  file_->commit();
}

}  // namespace yoke::study
