#include "io/formats/input_file.hpp"

#include <array>

#include "io/base/message.hpp"
#include "io/formats/detect.hpp"
#include "io/formats/nodata.hpp"
#include "io/formats/palette.hpp"
#include "io/formats/payload.hpp"
#include "io/formats/text_values.hpp"
#include "yoke/detail/cancel_scope.hpp"

namespace yoke::io {
namespace {

constexpr std::array<std::string_view, 7> format_names{"npy",  "pgm", "png", "tiff",
                                                       "text", "raw", "iml"};

template <class Action>
decltype(auto) naming(const std::string& path, Action action) {
  try {
    return action();
  } catch (const InvalidArgument& error) {
    detail::CancelScope::check();  // A codec takes a cancelled read for a damaged file.
    refuse("{}: {}", path, error.what());
  }
}

void check_options_apply(Format format, const ReadOptions& options) {
  if (format != Format::raw && format != Format::iml && !raw_flag(options).empty()) {
    refuse("{} is for raw files, but its format is {}; --format raw reads its bytes as they are",
           raw_flag(options), name(format));
  }
  if (format != Format::text && (options.decimal || options.skip_rows)) {
    refuse("{} is for text, but its format is {}", options.decimal ? "--decimal" : "--skip-rows",
           name(format));
  }
  if (format != Format::text && !options.columns.empty()) {
    refuse("--columns is for tables in text, but its format is {}", name(format));
  }
  if (format != Format::tiff && options.page.value_or(0) != 0) {
    refuse("--page is for TIFF stacks, but its format is {}", name(format));
  }
}

std::unique_ptr<Reader> open_reader(Format format, const Source& source, const ReadOptions& options,
                                    const std::shared_ptr<KeptValues>& kept) {
  // clang-format off
  switch (format) {
    case Format::npy:  return open_npy(source);
    case Format::pgm:  return open_pgm(source);
    case Format::png:  return open_png(source, options);
    case Format::tiff: return open_tiff(source, options);
    case Format::text: return open_text(source, options, kept);
    case Format::raw:  return open_raw(source, options);
    case Format::iml:  return open_iml(source, options);
  }
  // clang-format on
  refuse("not a format");
}

std::byte* destination(MutableView to, DType dtype, std::uint64_t size) {
  if (to.on_device || to.dtype != dtype || to.size < size) {
    refuse("reading it needs host memory for {} {} elements", size, name(dtype));
  }
  return static_cast<std::byte*>(to.data);
}

}  // namespace

std::string_view name(Format format) { return format_names.at(static_cast<std::size_t>(format)); }

Format parse_format(std::string_view text) {
  std::string choices;
  for (std::size_t index = 0; index < format_names.size(); ++index) {
    if (format_names[index] == text) return static_cast<Format>(index);
    choices += fmt::format(" {}", format_names[index]);
  }
  refuse("{} is not a format; choose from{}", excerpt(text), choices);
}

InputFile::InputFile(const std::string& path, const ReadOptions& options,
                     std::shared_ptr<KeptValues> kept)
    : path_(path) {
  if (!kept) kept = std::make_shared<KeptValues>(options.keep_bytes);
  naming(path, [&] {
    const Source source(path);
    format_ = options.format ? *options.format : detect_format(source, path, options);
    check_options_apply(format_, options);
    std::unique_ptr<Reader> reader = open_reader(format_, source, options, kept);
    reader->c_order = options.c_order;
    (void)reader->layout().bytes();  // Refuses an overflow here, where the message gets the path.
    if (const DType held = reader->layout().dtype; options.dtype && *options.dtype != held) {
      refuse("it is {} that holds {}, but --dtype is {}", name(format_), name(held),
             name(*options.dtype));
    }
    reader->remarks.declared_nodata = declared_nodata(*reader);
    reader->remarks.indexed = !reader->palette(0).colours.empty();
    other_columns_ = reader->other_columns;
    reader_ = std::move(reader);
    if ((options.skip_nodata || options.masked) && !options.nodata && format_ != Format::text) {
      refuse_nodata_beside(path, reader_->nodata(0));
    }
    if (options.colours && reader_->remarks.indexed) {
      if (options.skip_nodata) refuse("a palette's colours cannot be read with skip_nodata");
      indices_ = std::exchange(reader_, colours_of(reader_));
    }
    if (options.skip_nodata) reader_ = without_nodata(reader_, options.nodata);
  });
}

const Layout& InputFile::layout() const { return reader_->layout(); }

const Remarks& InputFile::remarks() const { return reader_->remarks; }

void InputFile::read_into(MutableView to) const {
  naming(path_, [&] {
    std::byte* next = destination(to, layout().dtype, layout().size());
    for (std::uint64_t page = 0; page < pages(); ++page) {
      reader_->read_page(page, next);
      next += reader_->page_layout(page).bytes();
    }
  });
}

HostArray InputFile::read() const {
  HostArray array = naming(path_, [&] { return HostArray(layout()); });
  read_into(array);
  return array;
}

std::uint64_t InputFile::pages() const { return reader_->pages(); }

const Layout& InputFile::page_layout(std::uint64_t page) const {
  if (page >= pages()) refuse("{}: it has no page {}", path_, page);
  return reader_->page_layout(page);
}

void InputFile::read_page(std::uint64_t page, MutableView to) const {
  const Layout& image = page_layout(page);
  naming(path_, [&] { reader_->read_page(page, destination(to, image.dtype, image.size())); });
}

bool InputFile::has_ranges() const { return by_range(*reader_) != nullptr; }

InputFile InputFile::validity(const std::optional<Scalar>& nodata) const {
  InputFile flags = *this;
  flags.reader_ = naming(path_, [&] { return validity_of(indices_ ? indices_ : reader_, nodata); });
  if (indices_) flags.reader_ = for_each_channel(flags.reader_, *reader_);
  return flags;
}

std::optional<InputFile> InputFile::other_column(std::size_t index) const {
  if (!other_columns_.contains(index)) return std::nullopt;
  InputFile column = *this;
  column.reader_ = other_columns_.at(index);
  return column;
}

Metadata InputFile::metadata() const {
  Metadata metadata = naming(path_, [&] { return reader_->metadata(); });
  metadata.format = format_;
  metadata.path = path_;
  metadata.has_channels = layout().channels;
  if (!reader_->unread.empty()) metadata.lose(reader_->unread);
  if (remarks().half) metadata.lose("its type, f16");
  return metadata;
}

bool InputFile::rounds() const {
  return naming(path_, [&] { return reader_->rounds(); });
}

void InputFile::read_range(std::uint64_t first, MutableView to) const {
  naming(path_, [&] {
    if (!has_ranges()) refuse("this {} file cannot be read by range", name(format_));
    if (first > layout().size() || to.size > layout().size() - first) {
      refuse("{} elements from element {} pass its end, at {}", to.size, first, layout().size());
    }
    by_range(*reader_)->read_range(first, to.size, destination(to, layout().dtype, to.size));
  });
}

}  // namespace yoke::io
