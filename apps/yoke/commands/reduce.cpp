#include "yoke/reduce.hpp"

#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "commands/reduce_along.hpp"
#include "yoke/piecewise.hpp"

namespace yoke::cli {
namespace {

/// A whole number has no decimals, as in the text.
plugin::Field value_field(const Scalar& value) {
  const double real = value.to<double>().value_or(0);
  // A large float is not exact, and an integer has no negative zero.
  if (!value.is_float() || (std::abs(real) < 0x1p53 && value.text() != "-0")) {
    if (const auto whole = value.to<std::int64_t>()) return {"value", *whole};
    if (const auto large = value.to<std::uint64_t>()) return {"value", *large};
  }
  return {"value", real};
}

double as_real(const Scalar& value) { return value.to<double>().value_or(NAN); }

struct Expected {
  Scalar value{};
  /// How far a sum in another order may lie from it; 0 where the bits must be the same.
  double allowance = 0;
};

template <class T>
Expected plain_bound(plugin::Host& host, ReduceOp op) {
  std::vector<T> bounds;
  host.for_each_piece(
      [&](View piece) { bounds.push_back(reference::reduce(piece, op).to<T>().value()); });
  return {reference::reduce(bounds, op)};
}

// A piece's own sum may overflow where that of the whole does not.
template <std::integral T>
Expected plain_sum(plugin::Host& host, bool /*any_order*/) {
  __extension__ __int128 sum = 0;
  host.for_each_piece([&](View piece) {
    for (const T value : piece.as<T>()) sum += value;
  });
  const auto narrow =
      static_cast<std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>(sum);
  if (narrow != sum) throw InvalidArgument("the sum overflows 64 bits");
  return {narrow};
}

template <std::floating_point T>
Expected plain_sum(plugin::Host& host, bool any_order) {
  std::vector<double> sums;
  double magnitude = 0;
  host.for_each_piece([&](View piece) {
    sums.push_back(as_real(reference::reduce(piece)));
    if (!any_order) return;
    for (const T value : piece.as<T>()) magnitude += std::abs(value);
  });
  for (std::size_t gap = 1; gap < sums.size(); gap *= 2) {
    for (std::size_t at = 0; at + gap < sums.size(); at += 2 * gap) sums[at] += sums[at + gap];
  }
  using Limits = std::numeric_limits<double>;
  return {std::isnan(sums.front()) ? Limits::quiet_NaN() : sums.front(),
          magnitude * (static_cast<double>(host.layout(0).size()) * Limits::epsilon())};
}

class Reduce {
 public:
  explicit Reduce(plugin::Host& host)
      : host_(host),
        options_{host.arguments().choice("--op", all_reduce_ops),
                 host.arguments().choice("--strategy", all_reduce_strategies), host.task_size()} {
    if (options_.op != ReduceOp::sum && host.layout(0).size() == 0) {
      throw InvalidArgument("empty data has no " + std::string(name(options_.op)));
    }
  }

  WorkloadRef fresh(View piece) { return workload_.emplace(piece, options_); }

  [[nodiscard]] ReducePartial partial() const { return workload_.value().partial(); }

  plugin::Result result(const ReducePartial& whole) {
    const Scalar value = whole.value();
    const DType dtype = reduced_type(whole.dtype, whole.op);
    if (!value.store(dtype, &element_)) throw Error("the result does not fit its type");
    return {.text = std::string(name(whole.op)) + " = " + value.text(),
            .fields = {{"op", std::string(name(whole.op))}, value_field(value)},
            .array = View(&element_, 1, dtype),
            .shape = plugin::Shape{}};
  }

  std::string mismatch(const ReducePartial& whole) {
    const Scalar value = whole.value();
    const auto [expected, allowance] = dispatch(whole.dtype, [&]<class T>(T) {
      return options_.op == ReduceOp::sum
                 ? plain_sum<T>(host_, options_.strategy != ReduceStrategy::shuffle)
                 : plain_bound<T>(host_, options_.op);
    });
    const double error = std::abs(as_real(value) - as_real(expected));
    const bool is_close = allowance > 0 && std::isfinite(error) && error <= allowance;
    if (value.is_float() == expected.is_float() && (value.text() == expected.text() || is_close)) {
      return {};
    }
    return "it is " + value.text() + ", and the reference has " + expected.text();
  }

 private:
  plugin::Host& host_;
  ReduceOptions options_;
  std::optional<Reduction> workload_;
  std::uint64_t element_ = 0;  ///< Room for a result of any type.
};

bool has_axis(const plugin::Arguments& arguments) { return arguments.has("--axis"); }

plugin::Command reduce_command() {
  plugin::Command command = plugin::piecewise<Reduce>(
      {.name = "reduce",
       .summary = "The sum, min or max of all values, or along axes",
       .options = {{"--op", "What to find", "", "sum", plugin::names_of(all_reduce_ops), true},
                   {"--axis", "Only along these axes, from 0, or from -1 for the last", "K[,K...]"},
                   {"--strategy", "The GPU's kernel", "", "shuffle",
                    plugin::names_of(all_reduce_strategies)}},
       .inputs = {
           {.streamable = std::not_fn(has_axis), .skips_nodata = true, .shaped = has_axis}}});
  command.prepare = [of_all = command.prepare](plugin::Host& host) {
    return has_axis(host.arguments()) ? reduce_along(host) : of_all(host);
  };
  return command;
}

}  // namespace
}  // namespace yoke::cli

YOKE_PLUGIN(yoke::cli::reduce_command())
