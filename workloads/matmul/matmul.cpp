#include "yoke/matmul.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "matmul/cpu_product.hpp"
#include "matmul/product.hpp"
#include "strided/feed.hpp"

namespace yoke {
namespace {

// A task is a multiple of this many rows. Fewer would share out a short A among more workers, but
// leave the libraries' register tiles part empty.
constexpr std::uint64_t task_row_step = 16;
constexpr std::uint64_t least_matmul_task_bytes = std::uint64_t{64} << 10;

// A lease's rows of A and C. Its first copy in and last copy out overlap with nothing, so it should
// be small; but with under `efficient_lease_rows` it leaves multiprocessors idle.
constexpr std::uint64_t usual_lease_bytes = std::uint64_t{16} << 20;
constexpr std::uint64_t efficient_lease_rows = 512;
constexpr std::uint64_t most_lease_bytes = std::uint64_t{256} << 20;
// Where nothing is copied, a lease need only be short enough for a run to be stopped.
constexpr std::uint64_t most_device_lease_multiplies = std::uint64_t{1} << 40;

// Each claim reads all of B, so it should be large; but a run cannot be stopped in mid-claim.
constexpr std::uint64_t most_claim_multiplies = std::uint64_t{1} << 32;

constexpr double most_short_multiplies = 1e10;

/// One row of A and one of C.
std::uint64_t row_pair_bytes(DType dtype, const MatmulOptions& shape) {
  return std::max<std::uint64_t>(1, (shape.k + shape.n) * size_of(dtype));
}

MatmulOptions with_task_size(DType dtype, MatmulOptions shape) {
  if (shape.task_size == 0) {
    const std::uint64_t rows = task_count(least_matmul_task_bytes, row_pair_bytes(dtype, shape));
    shape.task_size = round_up(rows, task_row_step);
  }
  shape.task_size = std::max<std::uint64_t>(1, std::min(shape.task_size, shape.m));
  return shape;
}

/// BLAS copies A before it multiplies, which a narrow or a small B does not repay.
bool suits_blas(const detail::Product& product) {
  constexpr std::uint64_t most_narrow_columns = 8;
  constexpr std::uint64_t most_small_elements = 512;
  // Each column of a transposed A is a stream of its own, and a core can follow only so many.
  constexpr std::uint64_t most_streams = 32;
  const MatmulOptions& shape = product.shape;
  return is_float(product.c.dtype) &&
         ((product.a_steps.column != 1 && shape.k > most_streams) ||
          (shape.n > most_narrow_columns && shape.k * shape.n > most_small_elements));
}

Access rows_of_a(const detail::Product& product) {
  const auto& [a, b, c, shape, steps, b_steps] = product;
  const View view = a;
  if (detail::BlasFactor(steps, shape.k).is_transposed) return read_all(view);
  if (steps.row != shape.k)
    return read(view).per_task(shape.task_size * steps.row);  // Its last row lacks the gap.
  Access rows = read(view, {shape.m, shape.k}).per_task(shape.task_size);
  if (!a.is_packed()) rows.detail.reader = detail::packing_reader(a);
  return rows;
}

}  // namespace

Matmul::Matmul(View a, View b, MutableView c, const MatmulOptions& options)
    : Matmul(a, {options.k, 1}, b, {options.n, 1}, c, options) {}

Matmul::Matmul(const Strided& a, detail::MatrixSteps a_steps, View b, detail::MatrixSteps b_steps,
               MutableView c, const MatmulOptions& options, Encoding encoding)
    : product_(std::make_shared<const detail::Product>(
          detail::Product{a, b, c, with_task_size(c.dtype, options), a_steps, b_steps})) {
  detail::check_operands(a, a_steps, b, b_steps, c, options, encoding);
  // Inside a short run, the time to load a library would pass for that of the CPU's work.
  const bool on_host = !a.on_device && !b.on_device && !c.on_device;
  const double multiplies = static_cast<double>(c.size) * static_cast<double>(options.k);
  if (on_host && suits_blas(*product_) && multiplies < most_short_multiplies)
    detail::ready_openblas();
}

Plan Matmul::plan() const {
  const auto& [a, b, c, shape, a_steps, b_steps] = *product_;
  const std::uint64_t row_bytes = row_pair_bytes(c.dtype, shape);
  const std::uint64_t usual_rows = usual_lease_bytes / row_bytes;
  const std::uint64_t lease_rows =
      std::max(usual_rows, std::min(efficient_lease_rows, most_lease_bytes / row_bytes));
  const std::uint64_t claim_rows =
      std::min(lease_rows, most_claim_multiplies / std::max<std::uint64_t>(1, b.size));
  const std::uint64_t device_rows =
      most_device_lease_multiplies / std::max<std::uint64_t>(1, b.size);
  const std::uint64_t gpu_rows = std::max(lease_rows, a.on_device && c.on_device ? device_rows : 0);
  // The work for each byte grows with `k` and `n`, so rates carry over only between like shapes.
  const auto magnitude = [](std::uint64_t size) { return std::to_string(std::bit_floor(size)); };
  return {
      .name = "matmul",
      .variant = std::string(name(c.dtype)) + " " + magnitude(shape.k) + "x" + magnitude(shape.n),
      .tasks = c.size == 0 ? 0 : task_count(shape.m, shape.task_size),
      .task_bytes = c.size == 0 ? 0 : shape.task_size * row_bytes,
      .repeatable = true,
      .costly_claims = true,
      .max_claim = std::max<std::uint64_t>(1, claim_rows / shape.task_size),
      .max_lease = std::max<std::uint64_t>(1, gpu_rows / shape.task_size),
      .uses = {rows_of_a(*product_), read_all(b),
               overwrite(c, {shape.m, shape.n}).per_task(shape.task_size)},
      .flops = 2 * static_cast<double>(c.size) * static_cast<double>(shape.k)};
}

void Matmul::cpu(const Claim& claim) const {
  const detail::Operands operands = product_->operands_of(claim.tasks(), claim);
  if (operands.dtype == DType::u16)
    throw Unsupported("only a real GPU multiplies halves as they are");
  if (operands.k == 0) {
    std::memset(operands.c, 0, operands.c_bytes());
  } else if (!suits_blas(*product_) || !detail::openblas_product(operands)) {
    detail::blocked_product(operands);
  }
}

Report matmul(Runtime& runtime, View a, View b, MutableView c, const MatmulOptions& options,
              const RunOptions& run) {
  const Matmul workload(a, b, c, options);
  return runtime.run(workload, run);
}

}  // namespace yoke
