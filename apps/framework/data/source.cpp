#include "framework/data/source.hpp"

#include <fmt/core.h>

#include "io/base/array.hpp"

namespace yoke::cli {
namespace {

plugin::Layout described(const io::Layout& layout) {
  return {layout.dtype, layout.shape, layout.size(), layout.channels};
}

plugin::Shape asked_shape(const plugin::Shape& usual, const io::ReadOptions& read) {
  if (!read.rows && !read.cols) return read.size ? plugin::Shape{*read.size} : usual;
  if (read.size) throw InvalidArgument("give --size, or --rows and --cols, but not both");
  if (read.rows && read.cols) return {*read.rows, *read.cols};
  if (usual.size() != 2) throw InvalidArgument("give both --rows and --cols, or else --size");
  return {read.rows.value_or(usual[0]), read.cols.value_or(usual[1])};
}

Source seeded_source(const plugin::Input& input, const DataOptions& data, std::size_t index) {
  const plugin::Shape asked = asked_shape(input.shape, data.read);
  // Far from any seed that a person would type, so that no two inputs or seeds give the same data.
  const std::uint64_t seed = data.seed + (std::uint64_t{index} << 56);
  return {.layout = described({data.read.dtype.value_or(input.dtype),
                               input.reshape ? input.reshape(asked) : asked}),
          .seeding = {seed, input.rework}};
}

Source file_source(const Words& paths, const io::ReadOptions& read, bool pooled) {
  const io::Dataset files(paths, read);
  if (const std::uint64_t pages = files.files().front().pages; !pooled && pages > 1) {
    throw InvalidArgument(
        fmt::format("{}: a stack of {} pages; pick one with --page", paths.front(), pages));
  }
  return {.layout = described(files.layout()), .files = files, .pooled = pooled};
}

}  // namespace

std::string Source::text() const {
  const std::string contents = io::Layout{layout.dtype, layout.shape}.text();
  if (!files) return fmt::format("seeded data ({})", contents);
  const std::span<const io::Dataset::File> all = files->files();
  if (all.size() == 1) return fmt::format("{} ({})", all.front().path, contents);
  return fmt::format("{} files ({})", all.size(), contents);
}

void Source::read_into(MutableView to, Runtime& runtime, const std::stop_token& stop) const {
  to = io::slice(to, 0, layout.size);
  if (!files) {
    seeding.fill(runtime, to, stop);
  } else if (pooled) {
    // A stream cannot transpose a Fortran-order file, and a float sum must agree with a stream's.
    files->reader()(0, {static_cast<std::byte*>(to.data), to.bytes().size});
  } else {
    files->load(to);
  }
}

std::vector<Source> open_sources(const plugin::Command& command, const DataOptions& data) {
  const std::vector<plugin::Input>& inputs = command.inputs;
  if (!data.files.empty()) {
    if (inputs.size() == 1 && inputs.front().pooled) {
      return {file_source(data.files, data.read, true)};
    }
    if (data.files.size() != inputs.size()) {
      throw InvalidArgument(fmt::format("{} takes {} input file{}, not {}", command.name,
                                        inputs.size(), inputs.size() == 1 ? "" : "s",
                                        data.files.size()));
    }
  }
  std::vector<Source> sources;
  sources.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    sources.push_back(data.files.empty() ? seeded_source(inputs[i], data, i)
                                         : file_source({data.files[i]}, data.read, false));
  }
  return sources;
}

}  // namespace yoke::cli
