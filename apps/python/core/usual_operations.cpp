// The usual calls that pad, reduce, compact and multiply.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "python/core/operations.hpp"
#include "python/core/product.hpp"
#include "python/core/usual.hpp"

namespace yoke::python {
namespace {

using namespace nb::literals;

/// A new array of the same library and type as `array`, which has the elements `like`.
std::pair<nb::object, Source> new_like(nb::handle array, const Source& like, const Shape& shape,
                                       bool may_be_fortran = false) {
  if (is_numpy(array)) {
    nb::object made = numpy_like(array, shape, may_be_fortran && NumpyFacts(array).is_fortran);
    Source target(made);
    return {std::move(made), std::move(target)};
  }
  static nb::handle known;
  auto [made, address] = nb::cast<std::pair<nb::object, std::uintptr_t>>(
      imported(known, "yoke._output", "new_on_gpu")(array, as_tuple(shape)));
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {std::move(made), Source(reinterpret_cast<void*>(address), shape, like)};
}

nb::object copied(nb::handle array, nb::handle widths, std::optional<PadMode> mode,
                  const nb::kwargs& options) {
  UsualCall usual;
  std::optional<Source> source = usual.take(array);
  if (!source) return nb::none();
  const std::optional<std::vector<PadAxis>> axes = plain_widths(widths, source->shape());
  if (!axes) return nb::none();
  Call* const call = usual.begin(options);
  if (call == nullptr) return nb::none();
  Shape shape = resized(*axes, mode.has_value());
  // A GPU's libraries keep a transpose when they copy a crop, which is much quicker than to undo
  // it.
  const bool stays_turned =
      !mode && source->is_on_gpu() && shape.size() == 2 && source->memory_order().front() == 1;
  if (stays_turned) std::ranges::reverse(shape);
  auto [result, target] = new_like(array, *source, shape, true);
  if (stays_turned) target.transpose(Axes{1, 0});
  pad_bits(*call, *std::move(source), std::move(target), *axes, mode, 0, true);
  return stays_turned ? nb::object(result.attr("T")) : result;
}

nb::object pad(nb::handle array, nb::handle widths, nb::handle mode, const nb::kwargs& options) {
  std::string_view text;
  if (!nb::try_cast(mode, text)) return nb::none();
  const auto* const known =
      std::ranges::find(all_pad_modes, text, [](PadMode each) { return name(each); });
  return known != all_pad_modes.end() ? copied(array, widths, *known, options) : nb::none();
}

nb::object unpad(nb::handle array, nb::handle widths, const nb::kwargs& options) {
  return copied(array, widths, std::nullopt, options);
}

nb::object reduced(ReduceOp op, nb::handle array, nb::handle axis, nb::handle wanted,
                   const nb::kwargs& options) {
  UsualCall usual;
  std::optional<Source> source = usual.take(array);
  if (!source) return nb::none();
  const std::size_t rank = source->axes().size();
  const std::optional<Axes> axes = axis.is_none() ? Axes(rank) : plain_axes(axis, rank);
  const DType result = usual_result(*source, op);
  if (!axes || std::ranges::count(source->axes(), 0, &Stride::length) != 0 ||
      !(wanted.is_none() || names_dtype(wanted, result)))
    return nb::none();
  Call* const call = usual.begin(options);
  if (call == nullptr) return nb::none();
  const bool is_half = source->encoding() == Encoding::f16 && wanted.is_none();
  const bool is_bool = source->encoding() == Encoding::truth && op != ReduceOp::sum;
  static nb::handle half;
  static nb::handle truth;
  const nb::object type = is_half   ? nb::borrow(imported(half, "numpy", "float16"))
                          : is_bool ? nb::borrow(imported(truth, "numpy", "bool"))
                                    : numpy_dtype(result).attr("type");
  if (axes->size() == rank) return type(reduce_all(*call, *source, op));
  const nb::object results =
      reduce_along(*call, *source, op, *axes, is_half && op == ReduceOp::sum);
  return is_half || is_bool ? numpy_cast(results, type) : results;
}

nb::object compact(nb::handle array, nb::handle drop, const nb::kwargs& options) {
  UsualCall usual;
  const std::optional<Source> source = is_int(drop, 0, 0) ? usual.take(array) : std::nullopt;
  if (!source) return nb::none();
  Call* const call = usual.begin(options);
  if (call == nullptr) return nb::none();
  auto [kept, target] = new_like(array, *source, {source->size()});
  const std::uint64_t size = drop_zeros(*call, *source, target);
  if (!is_numpy(kept)) return kept[nb::slice(size)];
  kept.attr("resize")(size, "refcheck"_a = false);
  return kept;
}

nb::object matmul(nb::handle left, nb::handle right, const nb::kwargs& options) {
  UsualCall usual;
  const auto take = [&](nb::handle array) {
    const std::optional<Source> matrix = usual.take(array);
    if (!matrix || matrix->axes().size() != 2) return std::optional<Source>();
    static nb::handle known;
    return is_ready_factor(*matrix)
               ? matrix
               : usual.take(imported(known, "yoke._operand", "packed_on_gpu")(array));
  };
  const std::optional<Source> a = left.type().is(right.type()) ? take(left) : std::nullopt;
  if (!a) return nb::none();
  const std::optional<Source> b = take(right);
  if (!b || a->axes()[1].length != b->axes()[0].length || !are_alike_factors(*a, *b))
    return nb::none();
  Call* const call = usual.begin(options);
  if (call == nullptr) return nb::none();
  const MatmulOptions shape{
      .m = a->axes()[0].length, .n = b->axes()[1].length, .k = a->axes()[1].length};
  const auto [product, target] = new_like(left, *a, {shape.m, shape.n});
  multiply(*call, *a, *b, target, shape, true);
  return product;
}

}  // namespace

void bind_usual_operations(nb::module_& module) {
  define_usual(module, "usual_pad", &pad, "array"_a, "pad_width"_a, "mode"_a = "constant");
  define_usual(module, "usual_unpad", &unpad, "array"_a, "pad_width"_a);
  define_usual(
      module, "usual_sum",
      [](nb::handle a, nb::handle axis, nb::handle dtype, const nb::kwargs& options) {
        return reduced(ReduceOp::sum, a, axis, dtype, options);
      },
      "a"_a, none_by_default("axis"), none_by_default("dtype"));
  for (const ReduceOp op : {ReduceOp::min, ReduceOp::max}) {
    define_usual(
        module, ("usual_" + std::string(name(op))).c_str(),
        [op](nb::handle a, nb::handle axis, const nb::kwargs& options) {
          return reduced(op, a, axis, nb::none(), options);
        },
        "a"_a, none_by_default("axis"));
  }
  define_usual(module, "usual_compact", &compact, "a"_a, "drop"_a = 0);
  define_usual(module, "usual_matmul", &matmul, nb::arg(), nb::arg());
}

}  // namespace yoke::python
