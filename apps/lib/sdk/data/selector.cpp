#include "sdk/data/selector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "io/base/array.hpp"
#include "io/base/metadata.hpp"

namespace yoke::cli {
namespace {

using plugin::Shape;

constexpr std::uint64_t most_assumed_channels = 4;

std::uint64_t product(Shape::const_iterator first, Shape::const_iterator last) {
  return io::Layout{DType::u8, {first, last}}.size();
}

/// One file, as pages of rows of pixels. Its rows and columns are 0 if its pages differ.
struct FileGeometry {
  Shape page_sizes;
  std::uint64_t rows = 0;
  std::uint64_t cols = 0;
  std::uint64_t channels = 1;
};

FileGeometry frames_of(const io::Dataset::File& file, const std::string& per, Words& notes) {
  Shape shape = file.layout.shape;
  if (file.pages > 1 && shape.size() == 1) return {file.page_sizes, 0, 0, file.channels};
  // A .npy does not say what its axes are.
  const bool may_be_colour = !file.layout.channels && file.pages == 1 && shape.size() >= 3;
  const bool looks_like_colour = may_be_colour && shape.back() <= most_assumed_channels;
  // It is said where only one of the shape and the request speaks for it.
  if (may_be_colour && looks_like_colour != (per == "channel")) {
    notes.push_back(fmt::format("{}: its last axis, of {}, is taken for the channels of a pixel",
                                file.path, shape.back()));
  }
  FileGeometry frames;
  if (file.layout.channels || looks_like_colour || (may_be_colour && per == "channel")) {
    frames.channels = shape.back();
    shape.pop_back();
  }
  shape.resize(std::max<std::size_t>(shape.size(), 2), 1);
  frames.rows = shape.end()[-2];
  frames.cols = shape.back();
  frames.page_sizes.assign(file.layout.size() == 0 ? 1 : product(shape.begin(), shape.end() - 2),
                           frames.rows * frames.cols * frames.channels);
  return frames;
}

Groups groups_in_page(const std::string& per, const io::Dataset::File& file,
                      const FileGeometry& frames) {
  Groups groups{frames.channels};
  if (per == "column") groups = {frames.cols, frames.channels};
  if (per == "row")
    groups = {frames.rows, std::max<std::uint64_t>(frames.cols * frames.channels, 1)};
  if (groups.count != 0 && groups.run != 0) return groups;
  throw InvalidArgument(fmt::format(
      "--per {}: {} {}", per, file.path,
      file.pages > 1 ? "has pages of different shapes; pick one with --page" : "is empty"));
}

/// The groups of channels that are pages, as in a hyperstack; none if the files have no such.
std::optional<Groups> channels_of_pages(std::span<const io::Dataset::File> files) {
  std::vector<std::int64_t> channels;
  Shape starts{0};
  for (const io::Dataset::File& file : files) {
    const std::vector<std::int64_t>& own = file.remarks.page_channels;
    for (std::size_t page = 0; page < file.page_sizes.size(); ++page) {
      channels.push_back(page < own.size() ? own[page] : 0);
      starts.push_back(starts.back() + file.page_sizes[page]);
    }
  }
  const std::set<std::int64_t> distinct(channels.begin(), channels.end());
  if (channels.size() < 2 || (distinct.size() == 1 && channels[0] >= 0)) return std::nullopt;
  const auto refuse = [&](const char* cause) {
    throw InvalidArgument(fmt::format("--per channel: {} {}; --per page keeps the pages apart",
                                      files.size() == 1 ? files.front().path : "the set of files",
                                      cause));
  };
  if (*distinct.begin() < 0)
    refuse("has an OME description that does not give each page a channel");
  if (std::ranges::any_of(files, [](const auto& file) { return file.channels != 1; })) {
    refuse("has channels both as pages and within a pixel");
  }
  const std::vector order(distinct.begin(), distinct.end());
  const auto second = std::ranges::adjacent_find(channels, std::not_equal_to()) + 1;
  Groups groups{order.size(), std::max<std::uint64_t>(starts[second - channels.begin()], 1)};
  for (std::size_t page = 0; page < channels.size(); ++page) {
    const std::uint64_t turn = starts[page] / groups.run;
    if (order[turn % groups.count] != channels[page] ||
        starts[page + 1] > (turn + 1) * groups.run) {
      refuse("has channels whose pages do not take equal turns, in order");
    }
  }
  return groups;
}

Groups groups_per(const std::string& per, std::span<const io::Dataset::File> files, Words& notes) {
  std::optional<Groups> groups = per == "channel" ? channels_of_pages(files) : std::nullopt;
  if (groups) return *groups;
  Shape ends;
  for (const io::Dataset::File& file : files) {
    const FileGeometry frames = frames_of(file, per, notes);
    for (const std::uint64_t size : frames.page_sizes)
      ends.push_back(size + (ends.empty() ? 0 : ends.back()));
    if (per == "page") continue;
    if (per == "channel" && frames.channels == 1 && frames.page_sizes.size() > 1) {
      notes.push_back(file.path + ": a pixel has one channel; --per page keeps the pages apart");
    }
    const Groups own = groups_in_page(per, file, frames);
    if (groups && (own.count != groups->count || own.run != groups->run)) {
      throw InvalidArgument(fmt::format(
          "--per {} needs files of one shape, but {} is {} and {} is {}", per, files.front().path,
          files.front().layout.text(), file.path, file.layout.text()));
    }
    groups = own;
  }
  if (groups) return *groups;
  return {ends.size(), std::max<std::uint64_t>(ends.back() / ends.size(), 1), ends};
}

/// How many samples in a row share an element of `part`, whose axes must be a stretch of `whole`'s.
std::uint64_t run_of(const io::Layout& part, const io::Layout& whole, const FileGeometry& image,
                     const std::string& about, Words& notes) {
  if (whole.shape.size() >= 2 && part.shape == Shape{image.rows, image.cols}) return image.channels;
  Shape own = part.shape;
  Shape all = whole.shape;
  std::erase(own, 1);
  std::erase(all, 1);
  if (part.size() == whole.size() && (own.size() < 2 || all.size() < 2)) return 1;
  Shape runs;
  for (auto at = all.begin(); !own.empty() && all.end() - at >= std::ssize(own); ++at) {
    if (std::equal(own.begin(), own.end(), at))
      runs.push_back(product(at + std::ssize(own), all.end()));
  }
  if (runs.size() == 1) {
    if (own.size() == 2 && own != all) {
      notes.push_back(fmt::format("{} is {}, not the {}x{} of an image, so it covers other axes",
                                  about, part.text(), image.rows, image.cols));
    }
    return runs.front();
  }
  throw InvalidArgument(fmt::format(
      "{} is {}, which {} the input, {}; give it the shape of the input or of one image", about,
      part.text(), runs.empty() ? "does not fit" : "fits in more than one way", whole.text()));
}

/// Gives element `i / run % size` of `file` for sample i.
InputReader repeated(const io::Dataset& file, std::uint64_t run) {
  return [read = file.reader(), run, size = file.layout().size(),
          bytes = size_of(file.layout().dtype)](std::uint64_t offset, std::span<std::byte> to) {
    for (std::uint64_t sample = offset / bytes; !to.empty();) {
      const std::uint64_t count = std::min(to.size() / bytes, size * run - sample % (size * run));
      const std::uint64_t first = sample / run;
      read(first % size * bytes, to.first(((sample + count - 1) / run - first + 1) * bytes));
      // From the back, so that each element is spread before it is overwritten.
      for (std::uint64_t at = run == 1 ? 0 : count; at-- != 0;) {
        std::memmove(&to[at * bytes], &to[((sample + at) / run - first) * bytes], bytes);
      }
      sample += count;
      to = to.subspan(count * bytes);
    }
  };
}

/// A byte for each sample, which is 0 if any of the `masks` is.
InputReader all_nonzero(std::vector<Selector::Beside> masks) {
  if (masks.size() == 1 && size_of(masks.front().dtype) == 1) return masks.front().read;
  return [masks = std::move(masks)](std::uint64_t offset, std::span<std::byte> to) {
    constexpr std::uint64_t batch = 1 << 14;
    std::ranges::fill(to, std::byte{1});
    for (const auto& [dtype, read] : masks) {
      dispatch(dtype, [&, &read = read]<class T>(T) {
        std::vector<T> values;
        for (std::uint64_t first = 0; first < to.size(); first += batch) {
          values.resize(std::min(batch, to.size() - first));
          read((offset + first) * sizeof(T), std::as_writable_bytes(std::span(values)));
          for (std::size_t at = 0; at < values.size(); ++at) {
            if (values[at] == 0) to[first + at] = std::byte{0};
          }
        }
      });
    }
  };
}

/// A file or a column that goes with the input.
struct Named {
  enum class Role : std::uint8_t { weights, mask, paired };

  Role role;
  std::string option;
  std::string name;
  /// If no file has the name, it may be this one of io::ReadOptions::other_columns.
  std::optional<std::size_t> column{};
};

std::vector<Named> named_arrays(const plugin::Input& input, const plugin::Arguments& arguments) {
  std::vector<Named> all;
  std::size_t columns = 0;
  const auto add = [&](Named::Role role, const std::string& option, bool repeats) {
    if (!arguments.has(option)) return;
    for (const plugin::Arguments& once :
         repeats ? arguments.each(option) : std::vector{arguments}) {
      Named& named = all.emplace_back(Named{role, option, once.text(option)});
      std::error_code unknown;
      if (named.name != "-" && !std::filesystem::exists(named.name, unknown))
        named.column = columns++;
    }
  };
  add(Named::Role::weights, "--weights", input.more_weights);
  add(Named::Role::mask, "--mask", false);
  add(Named::Role::paired, input.paired_by, true);
  return all;
}

std::optional<io::Dataset> column_for(const Named& named, const CommandInput& source) {
  if (!source.files || !named.column) return std::nullopt;
  std::optional<io::Dataset> column = source.files->other_column(*named.column);
  if (column || source.files->metadata()->format != io::Format::text) return column;
  const std::span<const io::Dataset::File> files = source.files->files();
  throw InvalidArgument(fmt::format("{} {}: there is no such file, and it is not a column of {}",
                                    named.option, named.name,
                                    files.size() == 1 ? files.front().path : "every input"));
}

io::Dataset file_for(const std::string& option, const std::string& path,
                     const io::ReadOptions& input) {
  try {
    return io::Dataset({path}, {.masked = true,
                                .c_order = true,
                                .threads = input.threads,
                                .keep_bytes = input.keep_bytes});
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(
        fmt::format("{} {} (the options that describe a file do not apply to "
                    "this one, so it must describe itself)",
                    option, error.what()));
  }
}

/// The samples in a row of the tables.
std::uint64_t row_width(std::span<const io::Dataset::File> tables, const std::string& about) {
  const std::uint64_t width = tables.front().layout.shape.back();
  for (const io::Dataset::File& table : tables) {
    if (table.layout.shape.back() == width) continue;
    throw InvalidArgument(fmt::format("{} needs tables of one width, but {} is {} and {} is {}",
                                      about, tables.front().path, tables.front().layout.text(),
                                      table.path, table.layout.text()));
  }
  return width;
}

}  // namespace

FileNeeds selection_needs(const plugin::Command& command, const plugin::Arguments& arguments) {
  if (command.inputs.size() != 1) return {};
  const plugin::Input& input = command.inputs.front();
  if (!input.selective) return {.shape = input.pooled && input.shaped && input.shaped(arguments)};
  const std::vector<Named> arrays = named_arrays(input, arguments);
  std::vector<io::Column> columns;
  for (const Named& named : arrays) {
    if (!named.column) continue;
    columns.push_back({named.name});
    if (named.role != Named::Role::paired) columns.back().dtype = DType::f64;
  }
  return {.places = !arrays.empty() || arguments.has("--per"),
          .colours = arguments.has("--per") && arguments.text("--per") == "channel",
          .columns = columns};
}

Selector::Selector(const plugin::Input& input, const plugin::Arguments& arguments,
                   const io::ReadOptions& read, CommandInput& source) {
  const io::Layout whole = source.stacked();
  const std::array seeded{io::Dataset::File{"the seeded data", whole}};
  const std::span<const io::Dataset::File> inputs = source.files ? source.files->files() : seeded;
  const std::string per = arguments.has("--per") ? arguments.text("--per") : "";
  if (!per.empty()) groups = groups_per(per, inputs, source.notes);
  Words unsaid;
  const FileGeometry image = frames_of(inputs.front(), per, unsaid);
  std::vector<Beside> masks;
  const auto open = [&](const Named& named) -> Beside {
    const std::optional<io::Dataset> column = column_for(named, source);
    const io::Dataset file =
        files.emplace_back(column ? *column : file_for(named.option, named.name, read));
    const std::string about = named.option + " " + named.name;
    const std::uint64_t run = column ? row_width(inputs, about)
                                     : run_of(file.layout(), whole, image, about, source.notes);
    const io::Dataset validity = file.validity();
    std::uint64_t ignored = 0;
    for (const io::Dataset::File& one : validity.files()) ignored += one.remarks.ignored;
    if (const io::Remarks& remarks = validity.files().front().remarks; ignored != 0) {
      source.notes.push_back(fmt::format(
          "{} has {}, so the samples under {} of its own do not count", about,
          remarks.declared_nodata.empty() ? "missing values" : remarks.declared_nodata, ignored));
      masks.push_back({DType::u8, repeated(files.emplace_back(validity), run)});
    }
    return {file.layout().dtype, repeated(file, run)};
  };
  for (const Named& named : named_arrays(input, arguments)) {
    Beside array = open(named);
    (named.role == Named::Role::weights ? weights
     : named.role == Named::Role::mask  ? masks
                                        : paired)
        .push_back(std::move(array));
  }
  if (source.validity) {
    files.push_back(*source.validity);
    masks.push_back({DType::u8, files.back().reader()});
  }
  if (!masks.empty()) mask = {DType::u8, all_nonzero(std::move(masks))};
}

}  // namespace yoke::cli
