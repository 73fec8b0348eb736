#include "commands/reduce_along.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "commands/axes.hpp"

namespace yoke::cli {
namespace {

constexpr std::uint64_t most_printed_rows = 32;
constexpr std::uint64_t most_printed_columns = 8;

/// Where each element of these axes lies, in bytes and in C order.
std::vector<std::int64_t> offsets_of(const std::vector<Stride>& axes) {
  std::vector<std::int64_t> offsets{0};
  for (const auto& [length, step] : axes) {
    std::vector<std::int64_t> finer;
    for (const std::int64_t start : offsets) {
      for (std::uint64_t at = 0; at < length; ++at)
        finer.push_back(start + static_cast<std::int64_t>(at) * step);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

Scalar element_of(View array, std::uint64_t at) {
  return dispatch(array.dtype, [&]<class T>(T) { return Scalar(array.as<T>()[at]); });
}

/// A line for each row, and a column for one axis. Empty if that would not fit a terminal.
std::string table_of(View array, const plugin::Shape& shape) {
  const std::uint64_t columns = shape.size() == 2 ? shape.back() : 1;
  if (shape.size() > 2 || columns > most_printed_columns ||
      array.size > most_printed_rows * columns)
    return {};
  std::size_t width = 0;
  for (std::uint64_t at = 0; at < array.size; ++at)
    width = std::max(width, element_of(array, at).text().size());
  std::string table;
  for (std::uint64_t at = 0; at < array.size; ++at) {
    table += fmt::format("  {:>{}}", element_of(array, at).text(), width);
    if ((at + 1) % columns == 0) table += '\n';
  }
  return table;
}

class ReduceAlong final : public plugin::Instance {
 public:
  explicit ReduceAlong(plugin::Host& host)
      : host_(host), op_(host.arguments().choice("--op", all_reduce_ops)) {
    const plugin::Arguments& arguments = host.arguments();
    if (arguments.choice("--strategy", all_reduce_strategies) != ReduceStrategy::shuffle ||
        host.task_size() != 0) {
      throw InvalidArgument("--strategy and --task-size do not apply to --axis");
    }
    const Layout& input = host.layout(0);
    if (input.shape.empty()) throw InvalidArgument("a single value has no axis to reduce");
    const std::vector named = named_axes(arguments.each("--axis"), std::ssize(input.shape));
    const std::size_t last = std::ranges::max(named);
    std::ptrdiff_t inner_axes = 0;
    std::uint64_t step = size_of(input.dtype);
    for (std::size_t axis = input.shape.size(); axis-- != 0; step *= input.shape[axis]) {
      const Stride stride{input.shape[axis], static_cast<std::int64_t>(step)};
      const bool is_named = std::ranges::count(named, axis) != 0;
      std::vector<Stride>& side = is_named ? reduced_ : kept_;
      side.insert(side.begin(), stride);
      (is_named ? axes_.length : axis > last ? axes_.inner : axes_.outer) *= stride.length;
      if (axis > last) ++inner_axes;
    }
    layout_.dtype = reduced_type(input.dtype, op_);
    for (const Stride& axis : kept_) layout_.shape.push_back(axis.length);
    layout_.channels = input.channels && inner_axes != 0 && kept_.size() >= 3;

    // The reduced axes are read side by side, where the last of them lies.
    Arrangement arrangement{kept_};
    arrangement.axes.insert(arrangement.axes.end() - inner_axes, reduced_.begin(), reduced_.end());
    values_ = Strided(host.read(0).bytes(), input.dtype, arrangement);
    results_ = host.allocate(layout_.dtype, layout_.size());
  }

  WorkloadRef fresh() override {
    throw Unsupported("--axis cannot be used with a study, a check or --dump-at");
  }

  plugin::Call call() override {
    return [this](const RunOptions& run) {
      return reduce_into(host_.runtime(), values_, results_, axes_, op_, run);
    };
  }

  plugin::Result result() override {
    const View values = host_.on_host(results_);
    const std::string table = table_of(values, layout_.shape);
    const bool has_rows = layout_.shape.size() >= 2 && values.size != 0;
    return {.text = fmt::format("{}: {}{}\n{}", name(op_), layout_.text(),
                                table.empty() ? "; -o or --json gives the values" : "", table),
            .fields = {{"op", std::string(name(op_))},
                       {"dtype", std::string(name(layout_.dtype))},
                       {"shape", View(layout_.shape)},
                       {"values", values, has_rows ? values.size / layout_.shape.back() : 0}},
            .array = values,
            .shape = layout_.shape,
            .colour = layout_.channels};
  }

  std::string mismatch() override {
    return dispatch(values_.dtype,
                    [&]<class T>(T) { return mismatch_of(host_.original(0).as<T>()); });
  }

 private:
  template <class T>
  std::string mismatch_of(std::span<const T> input) {
    const View got = host_.on_host(results_);
    const std::vector<std::int64_t> offsets = offsets_of(reduced_);
    std::vector<T> line;
    std::uint64_t at = 0;
    for (const std::int64_t start : offsets_of(kept_)) {
      line.clear();
      for (const std::int64_t offset : offsets) line.push_back(input[(start + offset) / sizeof(T)]);
      const Scalar expected = reference::reduce(line, op_);
      const Scalar value = element_of(got, at++);
      if (value.text() == expected.text()) continue;
      if (std::is_floating_point_v<T> && op_ == ReduceOp::sum) {
        // The reference adds in another order.
        long double magnitude = 0;
        for (const T term : line) magnitude += std::abs(static_cast<long double>(term));
        const long double error = std::abs(value.exact() - expected.exact());
        if (std::isfinite(error) &&
            error <= magnitude * line.size() * std::numeric_limits<double>::epsilon())
          continue;
      }
      return fmt::format("element {} is {}, and the reference has {}", at - 1, value.text(),
                         expected.text());
    }
    return {};
  }

  plugin::Host& host_;
  ReduceOp op_;
  std::vector<Stride> kept_;
  std::vector<Stride> reduced_;
  ReduceAxes axes_;
  Layout layout_;  ///< That of the results.
  Strided values_;
  MutableView results_;
};

}  // namespace

DType reduced_type(DType dtype, ReduceOp op) {
  if (op != ReduceOp::sum) return dtype;
  if (is_float(dtype)) return DType::f64;
  return is_signed(dtype) ? DType::i64 : DType::u64;
}

std::unique_ptr<plugin::Instance> reduce_along(plugin::Host& host) {
  return std::make_unique<ReduceAlong>(host);
}

}  // namespace yoke::cli
