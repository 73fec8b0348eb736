// Makes a workload a command of the `yoke` program. The program reads the files, places the data,
// and supplies the common options, stats, traces, studies and conformance checks.
//
// The interface is all in its headers, so a plugin need link only yoke::runtime.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "yoke/arguments.hpp"
#include "yoke/chart.hpp"
#include "yoke/config.hpp"
#include "yoke/layout.hpp"
#include "yoke/runtime.hpp"
#include "yoke/selection.hpp"
#include "yoke/view.hpp"

namespace yoke::detail {

/// What plugin::pass asks of the Host, with the type of its result erased.
struct Pass {
  std::string label;
  bool for_all = true;  ///< Whether every process needs the result, and not just the first.
  /// Runs one piece, and keeps its result.
  std::function<void(std::uint64_t index, View piece, const RunOptions& run)> work;
  /// Move the results that are kept from one process to another.
  std::function<std::string()> give;
  std::function<void(std::string_view bytes)> take;
};

using RunPiece = std::function<void(const WorkloadRef& workload, const RunOptions& run)>;

}  // namespace yoke::detail

namespace yoke::plugin {

/// The extents of a row-major array.
using Shape = std::vector<std::uint64_t>;

/// An array that a command reads: a file, or seeded data when the user names none.
struct Input {
  std::string name = "FILE";
  /// Any number of files, and all their pages, joined into one array in the order that they are
  /// stored. Only for a sole input.
  bool pooled = false;
  /// The seeded data, unless --dtype, --size, --rows or --cols say otherwise.
  DType dtype = DType::f32;
  Shape shape{std::uint64_t{1} << 24};
  /// Turns that shape into the one to make, as the second factor of a product needs.
  std::function<Shape(const Shape& asked)> reshape{};
  /// Seeded floats are uniform in [0, 1), and integers over their type or its low 32 bits. This
  /// may rework them. It is called concurrently on stretches of the data, each at index `first`.
  std::function<void(MutableView stretch, std::uint64_t first)> rework{};
  /// For a pooled input: whether the workload, with these options, touches it only as Plan::input.
  /// Large files are then streamed: Host::read gives null data, and run_options() a read_input.
  std::function<bool(const Arguments&)> streamable{};
  /// For a pooled input whose order means nothing: --nodata, or what the files declare, is left out
  /// of it, and the result gains the field `ignored`.
  bool skips_nodata = false;
  /// For a pooled input: the command heeds Host::selection, and plugin::piecewise gives it the
  /// options --weights, --mask and --per.
  bool selective = false;
  /// The command only moves samples, so nodata and a palette's indices may pass through it.
  bool only_moved = false;
  /// For a pooled input: whether, with these options, the command needs its axes. It is then in C
  /// order, with several files as a first axis, and nodata is refused.
  std::function<bool(const Arguments&)> shaped{};
  /// For a selective input: an option that names a file or a column, as --weights does, each time
  /// that it is given. See Host::paired.
  std::string paired_by{};
  /// For a selective input: each --weights after the first is one of Selection::more_weights.
  bool more_weights = false;
};

using yoke::Layout;

/// The program's side of a command. It outlives the Instance, and so do the views that it gives.
/// Read the options first, so that a bad one is refused before any data is loaded.
class Host {
 public:
  [[nodiscard]] virtual const Arguments& arguments() const = 0;
  /// --task-size, or 0.
  [[nodiscard]] virtual std::uint64_t task_size() const = 0;
  [[nodiscard]] virtual const Layout& layout(std::size_t input) const = 0;

  // These three are in the memory that --memory names, so they may be on the device.

  virtual View read(std::size_t input) = 0;
  /// The input at the start of `capacity` elements. It is restored before each repetition.
  virtual MutableView read_for_update(std::size_t input, std::uint64_t capacity) = 0;
  /// It is zeroed before each repetition, and each piece of one.
  virtual MutableView allocate(DType dtype, std::uint64_t size) = 0;

  /// The input as it was read, in host memory, for the reference.
  virtual View original(std::size_t input) = 0;
  /// The start of one of the views above, in host memory, until the next repetition.
  virtual View on_host(View view) = 0;

  /// For a pass that must come before the timed region.
  virtual Runtime& runtime() = 0;
  [[nodiscard]] virtual const RunOptions& run_options() const = 0;

  // These are for a command with one pooled input. See <yoke/piecewise.hpp>.

  /// The input in host memory and in order, for a reference that need not hold it all. There is at
  /// least one piece. All but the last have one size, which is a power of two.
  virtual void for_each_piece(const std::function<void(View piece)>& use) { use(original(0)); }
  /// What goes with the piece in hand, and is where that is: streamed, on the host or on the
  /// device.
  virtual Selection selection(View /*piece*/) { return {}; }
  /// Likewise the arrays that Input::paired_by names. They are not streamed, nor are more_weights.
  virtual std::vector<View> paired(View /*piece*/) { return {}; }
  /// Whether several processes share the input, so that no one workload will see all of it.
  [[nodiscard]] virtual bool shares_pieces() const { return false; }
  /// What is behind plugin::pass.
  virtual void run_pass(const detail::Pass& pass) { pass.work(0, read(0), run_options()); }

 protected:
  ~Host() = default;
};

struct Field {
  std::string name;
  /// A vector is for a list that mixes 64-bit integers with floats: its whole numbers are integers.
  std::variant<bool, unsigned, std::uint64_t, std::int64_t, double, const char*, std::string, View,
               std::vector<long double>>
      value;
  std::uint64_t lists = 0;  ///< If it is not 0, a View or a vector is cut into so many lists.
};

/// Its views are of host memory, and last until the next call on the Instance.
struct Result {
  std::string text{};            ///< For a person.
  std::vector<Field> fields{};   ///< The "result" of --json.
  std::optional<View> array{};   ///< For -o.
  std::optional<Shape> shape{};  ///< That of `array`, unless it has one axis.
  bool colour = false;
  /// Marks `array` as the u64 counts or f64 sums of histograms, which CSV lists between these
  /// edges.
  std::span<const double> edges{};
  std::span<const long double> exact_edges{};  ///< The same, where a double would round them.
  /// What to write to the file of each option with FileUse::written, by the option's name.
  std::map<std::string, std::string> files{};
  /// The same for a file that is to hold a chart, as SVG.
  std::map<std::string, yoke::charts::Chart> charts{};
  /// What -o writes with `array`. It comes from an input's Layout, and must still be true.
  std::shared_ptr<const io::Metadata> metadata{};

  /// That of `array`. Throws InvalidArgument if there is none, and Error if `shape` does not fit.
  [[nodiscard]] Layout layout() const {
    if (!array) throw InvalidArgument("this command has no array for -o to write");
    Layout whole{array->dtype, shape.value_or(Shape{array->size}), colour, false, metadata};
    if (whole.size() == array->size) return whole;
    throw Error("the command's result has " + std::to_string(array->size) +
                " elements, but says that it is " + whole.text());
  }
};

/// Work that runs its own workload, as yoke::histogramdd does.
using Call = std::function<Report(const RunOptions&)>;

/// A command with its options read and its data loaded.
class Instance {
 public:
  virtual ~Instance() = default;
  /// The workload for one repetition. It must last until the next call.
  virtual WorkloadRef fresh() = 0;
  /// These two speak of the latest repetition.
  virtual Result result() = 0;
  /// How the result differs from the plain reference; empty if it does not.
  virtual std::string mismatch() = 0;

  /// If there is one, it is a repetition. fresh() is then asked only by what needs the workload
  /// itself, such as a study, and should throw Unsupported.
  virtual Call call() { return {}; }

  /// One repetition under yoke-mpi, in place of fresh(). plugin::piecewise supplies it.
  virtual void run_in_pieces(const std::string& label, const detail::RunPiece& /*run_piece*/) {
    throw Unsupported(label + " cannot be run in pieces");
  }
};

/// For Instance::mismatch: where two host arrays first differ in their bits; empty if nowhere.
inline std::string difference(View result, View reference) {
  if (result.on_device || reference.on_device) {
    throw InvalidArgument("only arrays in host memory can be compared");
  }
  const auto array_text = [](View view) {
    return std::to_string(view.size) + " elements of " + std::string(name(view.dtype));
  };
  if (result.dtype != reference.dtype || result.size != reference.size) {
    return "the result has " + array_text(result) + ", and the reference " + array_text(reference);
  }
  const std::uint64_t bytes = result.bytes().size;
  if (bytes == 0 || std::memcmp(result.data, reference.data, bytes) == 0) return {};
  const auto* first = static_cast<const std::byte*>(result.data);
  const auto* odd =
      std::mismatch(first, first + bytes, static_cast<const std::byte*>(reference.data)).first;
  const std::uint64_t index = static_cast<std::uint64_t>(odd - first) / size_of(result.dtype);
  const auto element_text = [index](View view) {
    std::array<char, 32> digits{};
    char* const end = dispatch(view.dtype, [&](auto zero) {
      return std::to_chars(digits.begin(), digits.end(), view.as<decltype(zero)>()[index]).ptr;
    });
    return std::string(digits.data(), end);
  };
  return "element " + std::to_string(index) + " is " + element_text(result) +
         ", and the reference has " + element_text(reference);
}

struct Command {
  std::string name;
  std::string summary{};
  std::vector<Option> options{};
  std::vector<Input> inputs{};
  /// Throws InvalidArgument for an option or an input that it cannot take.
  std::function<std::unique_ptr<Instance>(Host&)> prepare{};
  bool is_piecewise = false;  ///< Set by plugin::piecewise.
  /// Options that each name a further column of the table that is the sole input, and not pooled.
  /// The Host gives those columns as inputs 1, 2 and so on. The table is parsed once for all.
  std::vector<std::string> columns{};
};

}  // namespace yoke::plugin

/// Exports the Commands of a shared library. Write it once, at global scope.
#define YOKE_PLUGIN(...)                                                        \
  extern "C" [[gnu::visibility("default")]] const char* yoke_plugin_version() { \
    constexpr const char* built_for = ::yoke::version.data();                   \
    return built_for;                                                           \
  }                                                                             \
  extern "C" [[gnu::visibility("default")]] void yoke_plugin_commands(          \
      std::vector<::yoke::plugin::Command>* commands) {                         \
    *commands = {__VA_ARGS__};                                                  \
  }
