#include "sdk/data/source.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "io/base/array.hpp"

namespace yoke::cli {
namespace {

plugin::Shape asked_shape(const plugin::Shape& usual, const io::ReadOptions& read) {
  if (!read.rows && !read.cols) return read.size ? plugin::Shape{*read.size} : usual;
  if (read.size) throw InvalidArgument("give --size, or --rows and --cols, but not both");
  if (read.rows && read.cols) return {*read.rows, *read.cols};
  if (usual.size() != 2) throw InvalidArgument("give both --rows and --cols, or else --size");
  return {read.rows.value_or(usual[0]), read.cols.value_or(usual[1])};
}

void refuse_file_options(const io::ReadOptions& read) {
  for (const auto& [given, option] : {std::pair(read.format.has_value(), "--format"),
                                      {read.endian.has_value(), "--endian"},
                                      {read.offset.has_value(), "--offset"},
                                      {read.page || read.all_pages, "--page"},
                                      {read.decimal.has_value(), "--decimal"},
                                      {read.skip_rows.has_value(), "--skip-rows"},
                                      {!read.columns.empty(), "--columns"},
                                      {read.nodata.has_value(), "--nodata"}}) {
    if (given) throw InvalidArgument(std::string(option) + " describes a file, and none was given");
  }
}

CommandInput seeded_source(const plugin::Input& input, const DataOptions& data, std::size_t index) {
  const plugin::Shape asked = asked_shape(input.shape, data.read);
  // Far from any seed that a person would type, so that no two inputs or seeds give the same data.
  const std::uint64_t seed = data.seed + (std::uint64_t{index} << 56);
  return {.layout = {data.read.dtype.value_or(input.dtype),
                     input.reshape ? input.reshape(asked) : asked},
          .seeding = {seed, input.rework},
          .ignored = input.skips_nodata ? std::optional<std::uint64_t>(0) : std::nullopt};
}

/// Refuses samples that the command would take for numbers, though they stand for something else.
void check_meaning(const io::Dataset::File& file, const plugin::Input& input,
                   const io::ReadOptions& asked, bool colours, CommandInput& source) {
  if (input.only_moved || !asked.skip_nodata) return;
  const char* const remedy = "--nodata none takes the samples as stored";
  if (!source.ignored && file.remarks.ignored != 0) {
    const std::string& declared = file.remarks.declared_nodata;
    throw InvalidArgument(fmt::format(
        "{}: {} of its samples are {}, and this command cannot leave them out; {}", file.path,
        file.remarks.ignored, declared.empty() ? "missing" : "marked by " + declared, remedy));
  }
  if (!file.remarks.indexed || colours) return;
  const std::string fact = file.path + ": its samples are indices into a palette, not colours; ";
  // A count of each index still means something, which a sum or a product does not.
  if (!input.selective) throw InvalidArgument(fact + remedy);
  source.notes.push_back(fact + "--per channel reads the colours");
}

void take_remarks(const io::Dataset::File& file, const io::ReadOptions& read,
                  CommandInput& source) {
  const io::Remarks& remarks = file.remarks;
  const std::string about = file.path + ": ";
  for (const std::string& note : remarks.notes) source.notes.push_back(about + note);
  source.layout.half &= remarks.half;
  if (source.ignored) *source.ignored += remarks.ignored;
  if (remarks.declared_nodata.empty() || !read.skip_nodata || read.nodata) return;
  if (!source.ignored && !source.validity) {
    source.notes.push_back(
        fmt::format("{}it declares {}, but this command takes every sample as stored", about,
                    remarks.declared_nodata));
  } else if (remarks.ignored != 0) {
    source.notes.push_back(fmt::format(
        "{}it declares {}, which leaves out {} of its samples; --nodata none counts them", about,
        remarks.declared_nodata, remarks.ignored));
  }
}

void require_one_shape(std::span<const io::Dataset::File> files) {
  for (const io::Dataset::File& file : files) {
    if (file.pages > 1 && file.layout.shape.size() == 1) {
      throw InvalidArgument(file.path +
                            ": its pages differ in shape, so it has no axes; pick one with --page");
    }
    if (file.layout == files.front().layout) continue;
    throw InvalidArgument(fmt::format(
        "files must have one shape to be stacked, but {} is {} and {} is {}", files.front().path,
        files.front().layout.text(), file.path, file.layout.text()));
  }
}

CommandInput file_source(const Words& paths, const io::ReadOptions& asked,
                         const plugin::Input& input, bool pooled, const FileNeeds& needs) {
  const bool can_skip = pooled && input.skips_nodata;
  if (asked.nodata && !can_skip) {
    throw InvalidArgument(
        "this command cannot leave samples out, so it takes no --nodata but none");
  }
  io::ReadOptions read = asked;
  read.masked = asked.skip_nodata && (can_skip ? needs.places : !input.only_moved);
  read.skip_nodata &= can_skip && !needs.places;
  read.c_order = needs.places || needs.shape;
  read.colours = needs.colours;
  read.other_columns = needs.columns;
  const io::Dataset files(paths, read);
  const bool is_even = files.layout().shape.size() > 1;
  if (const std::uint64_t pages = files.files().front().pages;
      !pooled && pages > 1 && !(read.all_pages && is_even)) {
    throw InvalidArgument(
        fmt::format("{}: a stack of {} pages; pick one with --page{}", paths.front(), pages,
                    is_even ? ", or take them as one array with --page all" : ""));
  }
  CommandInput source{.layout = files.layout(), .files = files, .pooled = pooled};
  if (needs.shape) {
    require_one_shape(files.files());
    source.layout = source.stacked();
  }
  source.layout.half = true;
  if (needs.metadata && !pooled) source.layout.metadata = files.metadata();
  if (can_skip) source.ignored = 0;
  if (read.masked) source.validity = files.validity(asked.nodata);
  for (const io::Dataset::File& file : (source.validity ? *source.validity : files).files()) {
    check_meaning(file, input, asked, needs.colours, source);
    take_remarks(file, asked, source);
  }
  if (source.ignored.value_or(0) == 0) source.validity.reset();
  return source;
}

CommandInput column_source(const plugin::Command& command, const io::Dataset& table,
                           const io::ReadOptions& asked, const FileNeeds& needs,
                           std::size_t index) {
  const std::optional<io::Dataset> column = table.other_column(index);
  if (!column) {
    throw InvalidArgument(fmt::format("{} {}: {} has no such column", command.columns[index],
                                      needs.columns[index].name, table.files().front().path));
  }
  CommandInput source{.layout = column->layout(), .files = column};
  const io::Dataset validity = column->validity();
  check_meaning(validity.files().front(), command.inputs.front(), asked, false, source);
  take_remarks(validity.files().front(), asked, source);
  return source;
}

}  // namespace

std::string CommandInput::text() const {
  const std::string contents = layout.text();
  if (!files) return fmt::format("seeded data ({})", contents);
  const std::span<const io::Dataset::File> all = files->files();
  if (all.size() == 1) return fmt::format("{} ({})", all.front().path, contents);
  return fmt::format("{} files ({})", all.size(), contents);
}

io::Layout CommandInput::stacked() const {
  if (!files) return {layout.dtype, layout.shape};
  const std::span<const io::Dataset::File> all = files->files();
  io::Layout stack = all.front().layout;
  const auto is_alike = [&](const io::Dataset::File& file) { return file.layout == stack; };
  if (!std::ranges::all_of(all, is_alike)) return files->layout();
  if (all.size() > 1) stack.shape.insert(stack.shape.begin(), all.size());
  return stack;
}

void CommandInput::read_into(MutableView to, Runtime& runtime, const std::stop_token& stop) const {
  to = io::slice(to, 0, layout.size());
  if (!files) {
    seeding.fill(runtime, to, stop);
  } else if (pooled) {
    // A stream cannot transpose a Fortran-order file, and a float sum must agree with a stream's.
    files->reader()(0, {static_cast<std::byte*>(to.data), to.bytes().size});
  } else {
    files->load(to);
  }
}

std::vector<CommandInput> open_sources(const plugin::Command& command, const DataOptions& data,
                                       const FileNeeds& needs) {
  std::vector<plugin::Input> inputs = command.inputs;
  if (needs.shape) inputs.front().skips_nodata = false;
  if (data.files.empty()) {
    refuse_file_options(data.read);
  } else {
    if (inputs.size() == 1 && inputs.front().pooled) {
      return {file_source(data.files, data.read, inputs.front(), true, needs)};
    }
    if (data.files.size() != inputs.size()) {
      throw InvalidArgument(fmt::format("{} takes {} input file{}, not {}", command.name,
                                        inputs.size(), inputs.size() == 1 ? "" : "s",
                                        data.files.size()));
    }
  }
  std::vector<CommandInput> sources;
  sources.reserve(inputs.size() + command.columns.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    sources.push_back(data.files.empty()
                          ? seeded_source(inputs[i], data, i)
                          : file_source({data.files[i]}, data.read, inputs[i], false,
                                        {.metadata = needs.metadata, .columns = needs.columns}));
  }
  for (std::size_t i = 0; i < command.columns.size(); ++i) {
    const std::optional<io::Dataset>& table = sources.front().files;
    sources.push_back(table ? column_source(command, *table, data.read, needs, i)
                            : seeded_source(inputs.front(), data, i + 1));
  }
  return sources;
}

bool means_standard_input(const plugin::Command& command, const DataOptions& data) {
  const bool is_seeded = data.read.size || data.read.rows || data.read.cols || data.seed != 0;
  struct stat input{};
  // Some shells make a pipeline of sockets.
  return data.files.empty() && !command.inputs.empty() && !is_seeded &&
         fstat(STDIN_FILENO, &input) == 0 &&
         (S_ISFIFO(input.st_mode) || S_ISREG(input.st_mode) || S_ISSOCK(input.st_mode));
}

}  // namespace yoke::cli
