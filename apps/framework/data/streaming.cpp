#include "framework/data/streaming.hpp"

namespace yoke::cli {
namespace {

// Up to this size the input is loaded, so that the time reported is that of the work alone.
constexpr std::uint64_t most_loaded_bytes = 256 << 20;

}  // namespace

std::unique_ptr<Streaming> Streaming::if_wanted(const plugin::Command& command,
                                                const plugin::Arguments& arguments,
                                                const std::vector<Source>& sources,
                                                CommonOptions& options) {
  if (sources.size() != 1 || sources.front().files.empty() || options.memory) return nullptr;
  const plugin::Input& input = command.inputs.front();
  if (!input.pooled || !input.streamable || !input.streamable(arguments)) return nullptr;
  const plugin::Layout& layout = sources.front().layout;
  if (!options.stream && layout.size <= most_loaded_bytes / size_of(layout.dtype)) return nullptr;

  auto streaming = std::make_unique<Streaming>(sources.front());
  options.run.read_input = streaming->files_.reader({0, layout.size});
  options.run.observers.push_back(streaming.get());
  return streaming;
}

void Streaming::on_begin(const Region& region) {
  bar_.emplace(std::string(region.workload), region.bytes);
}

void Streaming::on_activity(const Activity& activity) {
  if (bar_ && activity.kind == Activity::Kind::work) bar_->advance(activity.bytes);
}

void Streaming::on_end(const Report& /*report*/) {
  bar_.reset();
  files_.forget();
}

}  // namespace yoke::cli
