#include "sdk/data/host.hpp"

#include <fmt/ranges.h>
#include <spdlog/logger.h>

#include <algorithm>
#include <filesystem>
#include <future>
#include <utility>

#include "io/formats/input_file.hpp"
#include "io/formats/source.hpp"
#include "io/write/carry.hpp"
#include "io/write/result_file.hpp"
#include "sdk/options/paths.hpp"
#include "yoke/detail/cancel_scope.hpp"

namespace yoke::cli {
namespace {

// Up to this size the input is loaded, so that the time reported is that of the work alone.
constexpr std::uint64_t most_loaded_bytes = 256 << 20;
// A power of two, so that each piece is a subtree of the float sum. A larger one takes more memory,
// and a smaller one makes the edges of a histogram more often.
constexpr std::uint64_t reference_piece_bytes = 16 << 20;

constexpr std::string_view for_seeded_data = "for seeded data, give --size or </dev/null";

/// Reads the standard input to its end. A script may leave it open by mistake, so a wait is
/// explained.
void await_standard_input(spdlog::logger& logger) {
  std::future<io::Source> input = std::async(std::launch::async, [] { return io::Source("-"); });
  if (input.wait_for(std::chrono::seconds(1)) != std::future_status::ready) {
    logger.warn("waiting for the standard input, since no FILE was given; {}", for_seeded_data);
  }
  if (input.get().size() != 0) return;
  throw InvalidArgument(
      fmt::format("no FILE was given, and the standard input is empty; {}", for_seeded_data));
}

DataOptions with_standard_input(const plugin::Command& command, const plugin::Arguments& arguments,
                                const CommonOptions& options, spdlog::logger& logger) {
  if (command.inputs.size() > 1) {
    throw InvalidArgument(
        fmt::format("{} takes several files, so name them, with - for the standard input; {}",
                    command.name, for_seeded_data));
  }
  Words written{options.stats, options.trace};
  for (const plugin::Option& option : command.options) {
    if (option.file == plugin::FileUse::written && arguments.has(option.name))
      written.push_back(arguments.text(option.name));
  }
  for (const std::string& path : written) {
    if (!path.empty() && same_file(path, "/dev/stdin"))
      throw InvalidArgument("writing " + path + " would overwrite the input");
  }
  await_standard_input(logger);
  DataOptions data = options.data;
  data.files = {"-"};
  return data;
}

io::ReadOptions read_options_for(const CommonOptions& options, const Runtime& runtime) {
  io::ReadOptions read = options.data.read;
  read.threads = runtime.threads();
  if (options.stream) read.keep_bytes = 0;
  return read;
}

/// Opening a table reads all of it. Where that is the first pass of a stream, --timeout covers it.
std::vector<CommandInput> open_in_time(const plugin::Command& command,
                                       const plugin::Arguments& arguments,
                                       const CommonOptions& options, const io::ReadOptions& read,
                                       bool may_stream, spdlog::logger& logger) {
  const bool streamable = may_stream && can_stream(command, arguments);
  const auto is_large = [](const std::string& path) {
    std::error_code unknown;
    return std::filesystem::file_size(path, unknown) > most_loaded_bytes && !unknown;
  };
  const bool timed = options.run.timeout && streamable &&
                     (options.stream || std::ranges::any_of(options.data.files, is_large));
  const Clock::time_point start = Clock::now();
  const detail::CancelScope wanted([&] {
    check_interrupt(options.run);
    if (timed && Clock::now() - start > options.run.timeout) {
      throw Cancelled("the first pass over the files passed the timeout");
    }
  });
  // A study or a check, which does not stream, keeps to its seeded data unless it is given "-".
  DataOptions data = may_stream && means_standard_input(command, options.data)
                         ? with_standard_input(command, arguments, options, logger)
                         : options.data;
  data.read = read;
  FileNeeds needs = selection_needs(command, arguments);
  // One type for all, since a column may have only whole numbers in some of the files.
  for (io::Column& column : needs.columns) {
    if (data.files.size() > 1) column.dtype = DType::f64;
  }
  for (const std::string& option : command.columns) {
    if (!data.files.empty()) needs.columns.push_back({arguments.text(option), data.read.dtype});
  }
  // A .npy holds no metadata, so it is read only to say what a moved copy lacks.
  needs.metadata = !options.output.empty() && data.files.size() == 1 &&
                   (io::output_format(options.output) != io::Format::npy ||
                    std::ranges::any_of(command.inputs, &plugin::Input::only_moved));
  return open_sources(command, data, needs);
}

}  // namespace

bool asks_for_gpu(const RunOptions& run) {
  return run.policy == Policy::gpu || run.policy == Policy::dynamic ||
         (run.policy == Policy::static_split && run.alpha != 1);
}

bool can_stream(const plugin::Command& command, const plugin::Arguments& arguments) {
  if (command.inputs.size() != 1) return false;
  const plugin::Input& input = command.inputs.front();
  return input.pooled && input.streamable && input.streamable(arguments);
}

CommandHost::CommandHost(const plugin::Command& command, plugin::Arguments arguments,
                         const CommonOptions& options, Runtime& runtime, bool may_stream)
    : arguments_(std::move(arguments)),
      run_(options.run),
      task_size_(options.task_size),
      memory_(options.memory.value_or(asks_for_gpu(run_) ? Memory::pinned : Memory::pageable)),
      output_(options.output),
      read_options_(read_options_for(options, runtime)),
      runtime_(runtime),
      sources_(
          open_in_time(command, arguments_, options, read_options_, may_stream, *runtime.logger())),
      read_(sources_.size()),
      originals_(sources_.size()) {
  if (selection_needs(command, arguments_).places)
    selector_ = Selector(command.inputs.front(), arguments_, read_options_, sources_.front());
  if (may_stream && !options.memory && can_stream(command, arguments_)) {
    const std::optional<io::Dataset>& files = sources_.front().files;
    if (files && (options.stream || files->layout().bytes() > most_loaded_bytes)) stream_ = &*files;
  }
  if (stream_ != nullptr) {
    run_.read_input = stream_->reader();
    run_.observers.push_back(this);
  } else if (options.stream) {
    throw InvalidArgument(
        "--stream needs files and a command that can stream them, such as hist or reduce, with no "
        "--memory, --split output, --axis, --with or second --weights");
  }
}

void CommandHost::log_notes() const {
  // A thousand tiles of one map would each say the same.
  constexpr std::size_t most = 5;
  for (const CommandInput& source : sources_) {
    const Words& notes = source.notes;
    for (const std::string& note : std::span(notes).first(std::min(most, notes.size()))) {
      runtime_.logger()->warn("{}", note);
    }
    if (notes.size() > most)
      runtime_.logger()->warn("{} more notes on the files", notes.size() - most);
  }
}

void CommandHost::check_losses(const io::Metadata* carried) const {
  if (output_.empty()) return;
  const Words lacks =
      carried != nullptr ? io::losses(*carried, io::output_format(output_)) : Words();
  for (const CommandInput& source : sources_) {
    if (!source.files) continue;
    for (const io::Dataset::File& file : source.files->files()) {
      if (!same_file(output_, file.path == "-" ? "/dev/stdin" : file.path)) continue;
      io::ReadOptions as_stored = read_options_;
      as_stored.skip_nodata = false;
      as_stored.keep_bytes = 0;
      const io::InputFile replaced(file.path, as_stored);
      // A result that carries nothing over holds what a .npy does: the bare samples.
      Words lost = carried != nullptr && carried->path == file.path
                       ? lacks
                       : io::losses(replaced.metadata(), io::Format::npy);
      if (replaced.rounds()) lost.emplace_back("the last digits of its numbers");
      if (lost.empty()) continue;
      throw InvalidArgument(fmt::format("{}: to replace it would lose {}; write to another file",
                                        output_, fmt::join(lost, ", ")));
    }
  }
  if (carried == nullptr || lacks.empty()) return;
  runtime_.logger()->warn("{}: {} does not get {}", carried->path, output_,
                          fmt::to_string(fmt::join(lacks, ", ")));
}

const Layout& CommandHost::layout(std::size_t input) const {
  if (input >= sources_.size()) throw Error("the command asks for an input it did not declare");
  return sources_[input].layout;
}

View CommandHost::read(std::size_t input) {
  const std::uint64_t size = layout(input).size();
  if (stream_ != nullptr) return stream_->view();
  if (read_[input] == nullptr) read_[input] = &load(input, size, memory_);
  originals_[input] = read_[input]->host();
  return read_[input]->view();
}

MutableView CommandHost::read_for_update(std::size_t input, std::uint64_t capacity) {
  if (capacity < layout(input).size()) throw Error("the command leaves no room for its input");
  Storage& storage = load(input, capacity, memory_);
  written_.push_back({&storage, input});
  return storage.view();
}

MutableView CommandHost::allocate(DType dtype, std::uint64_t size) {
  Storage& storage = storages_.emplace_back(runtime_, memory_, dtype, size);
  storage.assign({});
  written_.push_back({&storage, std::nullopt});
  return storage.view();
}

// Made on first use, so that one unverified run in place needs no second copy.
View CommandHost::original(std::size_t input) {
  const std::uint64_t size = layout(input).size();
  std::optional<View>& copy = originals_[input];
  if (!copy) copy = load(input, size, Memory::pageable).host();
  return *copy;
}

View CommandHost::on_host(View view) {
  if (!view.on_device) return view;
  if (view.size == 0) return {nullptr, 0, view.dtype};
  for (Storage& storage : storages_) {
    if (storage.view().data != view.data || storage.view().bytes().size < view.bytes().size) {
      continue;
    }
    storage.download();
    return {storage.host().data, view.size, view.dtype};
  }
  throw Error("the command asks for a copy of memory that is not the start of one of its arrays");
}

void CommandHost::for_each_piece(const std::function<void(View piece)>& use) {
  if (stream_ == nullptr) return use(original(0));
  const DType dtype = stream_->layout().dtype;
  const std::uint64_t total = stream_->layout().bytes();
  io::HostArray buffer({dtype, {std::min(total, reference_piece_bytes) / size_of(dtype)}});
  auto* const data = static_cast<std::byte*>(buffer.view().data);
  ProgressBar bar("verify", total);
  for (std::uint64_t offset = 0; offset == 0 || offset < total; offset += reference_piece_bytes) {
    check_interrupt(run_);
    const std::uint64_t bytes = std::min(reference_piece_bytes, total - offset);
    run_.read_input(offset, {data, bytes});
    move_to(offset / size_of(dtype));
    use({data, bytes / size_of(dtype), dtype});
    bar.advance(bytes);
  }
  move_to(0);
  release_pages();
}

Selection CommandHost::selection(View piece) {
  Selection selection{.groups = selector_.groups, .first = piece_start_};
  for (const Selector::Beside& weights : selector_.weights) {
    if (selection.weights) {
      selection.more_weights.emplace_back(hold(weights, piece));
    } else {
      selection.weights = hold(weights, piece);
      selection.read_weights = &held_[&weights].read;
    }
  }
  if (selector_.mask) {
    selection.mask = hold(*selector_.mask, piece);
    selection.read_mask = &held_[&*selector_.mask].read;
  }
  return selection;
}

std::vector<View> CommandHost::paired(View piece) {
  std::vector<View> arrays;
  arrays.reserve(selector_.paired.size());
  for (const Selector::Beside& array : selector_.paired) arrays.push_back(hold(array, piece));
  return arrays;
}

View CommandHost::hold(const Selector::Beside& beside, View piece) {
  Held& held = held_[&beside];
  held.read = [&beside, start = piece_start_ * size_of(beside.dtype)](std::uint64_t offset,
                                                                      std::span<std::byte> to) {
    beside.read(start + offset, to);
  };
  if (piece.data == nullptr || piece.size == 0) return {nullptr, piece.size, beside.dtype};
  const Range elements{piece_start_, piece_start_ + piece.size};
  if (!held.loaded || held.elements != elements) {
    held.elements = elements;
    Storage& storage = held.loaded.emplace(
        runtime_, stream_ != nullptr ? Memory::pageable : memory_, beside.dtype, piece.size);
    held.read(0, {static_cast<std::byte*>(storage.host().data), storage.host().bytes().size});
    storage.upload();
  }
  return piece.on_device ? held.loaded->view() : held.loaded->host();
}

void CommandHost::release_pages() const {
  stream_->release_pages();
  for (const io::Dataset& file : selector_.files) file.release_pages();
}

void CommandHost::run_pass(const detail::Pass& pass) {
  restore();
  Host::run_pass(pass);
}

void CommandHost::restore() {
  if (!std::exchange(used_, true)) return;
  for (const auto& [storage, input] : written_) storage->assign(input ? original(*input) : View{});
}

std::string_view CommandHost::placement() const {
  return stream_ != nullptr ? "streamed" : name(memory_);
}

Storage& CommandHost::load(std::size_t input, std::uint64_t capacity, Memory memory) {
  Storage& storage = storages_.emplace_back(runtime_, memory, layout(input).dtype, capacity);
  const detail::CancelScope wanted([&] { check_interrupt(run_); });
  sources_[input].read_into(storage.host(), runtime_, run_.stop);
  storage.clear_from(layout(input).size());
  storage.upload();
  return storage;
}

void CommandHost::on_begin(const Region& region) {
  bar_.emplace(std::string(region.workload), region.bytes);
}

void CommandHost::on_activity(const Activity& activity) {
  if (bar_ && activity.kind == Activity::Kind::work) bar_->advance(activity.bytes);
}

// So that the time of each pass is that of a first one.
void CommandHost::on_end(const Report& /*report*/) {
  bar_.reset();
  release_pages();
}

}  // namespace yoke::cli
