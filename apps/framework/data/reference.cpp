#include "framework/data/reference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "framework/data/progress.hpp"
#include "io/base/array.hpp"

namespace yoke::stream {
namespace {

// A power of two, so that each piece is a subtree of the float sum. A larger one takes more memory,
// and a smaller one makes the edges of a histogram more often.
constexpr std::uint64_t piece_bytes = 16 << 20;

/// Empty data is one empty piece.
void for_each_piece(View whole, const RunOptions& run, const std::function<void(View)>& use) {
  const std::uint64_t total = whole.bytes().size;
  const std::size_t size = size_of(whole.dtype);
  io::HostArray buffer({whole.dtype, {std::min(total, piece_bytes) / size}});
  auto* const data = static_cast<std::byte*>(buffer.view().data);
  ProgressBar bar("verify", total);
  for (std::uint64_t offset = 0; offset == 0 || offset < total; offset += piece_bytes) {
    if (run.stop.stop_requested()) throw Cancelled("the run was cancelled");
    const std::uint64_t bytes = std::min(piece_bytes, total - offset);
    run.read_input(offset, {data, bytes});
    use({data, bytes / size, whole.dtype});
    bar.advance(bytes);
  }
}

double as_real(const Scalar& value) { return value.to<double>().value_or(NAN); }

Interval piecewise_extent(View samples, const RunOptions& run) {
  if (samples.size == 0) return no_extent;
  std::vector<double> bounds;
  for_each_piece(samples, run, [&](View piece) {
    bounds.push_back(as_real(reference::reduce(piece, ReduceOp::min)));
    bounds.push_back(as_real(reference::reduce(piece, ReduceOp::max)));
  });
  return {as_real(reference::reduce(bounds, ReduceOp::min)),
          as_real(reference::reduce(bounds, ReduceOp::max))};
}

Scalar piecewise_bound(View values, ReduceOp op, const RunOptions& run) {
  io::HostArray bounds({values.dtype, {task_count(values.bytes().size, piece_bytes)}});
  auto* next = static_cast<std::byte*>(bounds.view().data);
  for_each_piece(values, run, [&](View piece) {
    if (!reference::reduce(piece, op).store(values.dtype, next)) throw Error("a bound was lost");
    next += size_of(values.dtype);
  });
  return reference::reduce(bounds, op);
}

// A piece's own sum may overflow where that of the whole does not.
Scalar piecewise_integer_sum(View values, const RunOptions& run) {
  __extension__ __int128 sum = 0;
  for_each_piece(values, run, [&](View piece) {
    dispatch(piece.dtype, [&]<class T>(T) {
      if constexpr (std::is_integral_v<T>) {
        for (const T value : piece.as<T>()) sum += value;
      }
    });
  });
  const auto as_signed = static_cast<std::int64_t>(sum);
  const auto as_unsigned = static_cast<std::uint64_t>(sum);
  if (is_signed(values.dtype) ? as_signed != sum : as_unsigned != sum) {
    throw InvalidArgument("the sum overflows 64 bits");
  }
  return is_signed(values.dtype) ? Scalar(as_signed) : Scalar(as_unsigned);
}

template <class T>
double magnitude_of(std::span<const T> values) {
  double magnitude = 0;
  for (const T value : values) magnitude += std::abs(value);
  return magnitude;
}

ReferenceValue piecewise_float_sum(View values, bool any_order, const RunOptions& run) {
  std::vector<double> sums;
  double magnitude = 0;
  for_each_piece(values, run, [&](View piece) {
    sums.push_back(as_real(reference::reduce(piece)));
    if (!any_order) return;
    magnitude += piece.dtype == DType::f32 ? magnitude_of(piece.as<float>())
                                           : magnitude_of(piece.as<double>());
  });
  for (std::size_t gap = 1; gap < sums.size(); gap *= 2) {
    for (std::size_t at = 0; at + gap < sums.size(); at += 2 * gap) sums[at] += sums[at + gap];
  }
  return {std::isnan(sums.front()) ? std::numeric_limits<double>::quiet_NaN() : sums.front(),
          magnitude * (static_cast<double>(values.size) * std::numeric_limits<double>::epsilon())};
}

}  // namespace

HistogramResult reference_histogram(View samples, HistogramOptions options, const RunOptions& run) {
  if (!options.range) options.extent = piecewise_extent(samples, run);
  HistogramResult whole = reference::histogram({nullptr, 0, samples.dtype}, options);
  for_each_piece(samples, run,
                 [&](View piece) { add_counts(whole, reference::histogram(piece, options)); });
  return whole;
}

bool ReferenceValue::admits(const Scalar& result) const {
  if (result.is_float() != value.is_float()) return false;
  if (result.text() == value.text()) return true;
  const double error = std::abs(as_real(result) - as_real(value));
  return allowance > 0 && std::isfinite(error) && error <= allowance;
}

ReferenceValue reference_reduction(View values, const ReduceOptions& options,
                                   const RunOptions& run) {
  if (options.op != ReduceOp::sum) return {piecewise_bound(values, options.op, run)};
  if (!is_float(values.dtype)) return {piecewise_integer_sum(values, run)};
  return piecewise_float_sum(values, options.strategy != ReduceStrategy::shuffle, run);
}

void add_counts(HistogramResult& whole, const HistogramResult& part) {
  std::ranges::transform(whole.counts, part.counts, whole.counts.begin(), std::plus{});
  whole.below += part.below;
  whole.above += part.above;
  whole.nan += part.nan;
}

}  // namespace yoke::stream
