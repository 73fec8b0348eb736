#include "framework/data/source.hpp"

#include <fmt/core.h>

#include <limits>
#include <utility>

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

Source pooled_source(const DataOptions& data) {
  Source source{.pooled = true};
  std::uint64_t size = 0;
  for (const std::string& path : data.files) {
    const io::Layout layout = source.files.emplace_back(path, data.read).layout();
    const DType dtype = source.files.front().layout().dtype;
    if (layout.dtype != dtype) {
      throw InvalidArgument(
          fmt::format("the files are of mixed types: {} holds {}, and {} holds {}",
                      data.files.front(), name(dtype), path, name(layout.dtype)));
    }
    if (layout.size() > std::numeric_limits<std::uint64_t>::max() - size) {
      throw InvalidArgument("the files' total size overflows");
    }
    size += layout.size();
    source.layout = described(source.files.size() == 1 ? layout : io::Layout{dtype, {size}});
  }
  return source;
}

Source single_source(const std::string& path, const io::ReadOptions& read) {
  const io::InputFile file(path, read);
  if (file.pages() > 1) {
    throw InvalidArgument(
        fmt::format("{}: a stack of {} pages; pick one with --page", path, file.pages()));
  }
  return {described(file.layout()), {file}};
}

}  // namespace

std::string Source::text() const {
  const std::string contents = io::Layout{layout.dtype, layout.shape}.text();
  if (files.empty()) return fmt::format("seeded data ({})", contents);
  if (files.size() == 1) return fmt::format("{} ({})", files.front().path(), contents);
  return fmt::format("{} files ({})", files.size(), contents);
}

void Source::read_into(MutableView to, Runtime& runtime, const std::stop_token& stop) const {
  if (files.empty()) seeding.fill(runtime, slice(to, 0, layout.size), stop);
  std::uint64_t first = 0;
  for (const io::InputFile& file : files) {
    const MutableView part = slice(to, first, file.layout().size());
    // A stream cannot transpose a Fortran-order file, and a float sum must agree with a stream's.
    if (pooled && file.has_ranges()) {
      file.read_range(0, part);
    } else {
      file.read_into(part);
    }
    first += part.size;
  }
}

std::vector<Source> open_sources(const plugin::Command& command, const DataOptions& data) {
  const std::vector<plugin::Input>& inputs = command.inputs;
  if (!data.files.empty()) {
    if (inputs.size() == 1 && inputs.front().pooled) return {pooled_source(data)};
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
                                         : single_source(data.files[i], data.read));
  }
  return sources;
}

}  // namespace yoke::cli
