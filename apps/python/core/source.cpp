#include "python/core/source.hpp"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <numeric>
#include <string_view>

namespace yoke::python {

Source::Source(nb::handle object) {
  const bool is_described = PyTuple_Check(object.ptr());
  const nb::object array = is_described ? nb::object(object[0]) : nb::borrow(object);
  if (!nb::inst_check(array)) {
    take_numpy(NumpyFacts(array));
  } else if (nb::isinstance<Foreign>(array)) {
    take_foreign(nb::cast<const Foreign&>(array));
  } else {
    const auto& cached = nb::cast<const Cached&>(array);
    memory_ = cached.bytes.bytes();
    dtype_ = cached.dtype;
    pack(is_described ? nb::cast<Shape>(object[1]) : Shape{cached.size});
  }
  Encoding& encoding = arrangement_.encoding;
  if (const auto text = is_described ? nb::cast<std::string_view>(object[2]) : ""; !text.empty()) {
    encoding = text == "f16" ? Encoding::f16 : text == "bf16" ? Encoding::bf16 : Encoding::truth;
  }
  if (encoding != Encoding::plain) dtype_ = encoding == Encoding::truth ? DType::u8 : DType::f32;
}

Source::Source(const void* first, const Shape& shape, const Source& like)
    : dtype_(like.dtype_), arrangement_{.encoding = like.encoding(), .swapped = like.is_swapped()} {
  pack(shape);
  span_around(first, stored_bytes());
  memory_.on_device = like.is_on_gpu();
}

std::size_t Source::stored_bytes() const {
  return encoding() == Encoding::f16 || encoding() == Encoding::bf16 ? 2 : size_of(dtype_);
}

void Source::pack(const Shape& shape) {
  arrangement_.axes.resize(shape.size());
  auto step = static_cast<std::int64_t>(stored_bytes());
  for (std::size_t axis = shape.size(); axis-- != 0;) {
    arrangement_.axes[axis] = {shape[axis], step};
    step *= static_cast<std::int64_t>(shape[axis]);
  }
}

void Source::take_numpy(const NumpyFacts& facts) {
  arrangement_.axes.resize(facts.lengths.size());
  for (std::size_t axis = 0; axis < facts.lengths.size(); ++axis)
    arrangement_.axes[axis] = {static_cast<std::uint64_t>(facts.lengths[axis]), facts.steps[axis]};
  span_around(facts.first, facts.element_bytes);
  const bool is_half = facts.kind == 'f' && facts.element_bytes == 2;
  const bool is_real = facts.kind == 'f' && !is_half;
  dtype_ = dtype_with(facts.element_bytes, is_real, is_real || facts.kind == 'i');
  arrangement_.swapped = facts.is_swapped;
  if (is_half) arrangement_.encoding = Encoding::f16;
  if (facts.kind == 'b') arrangement_.encoding = Encoding::truth;
}

void Source::take_foreign(const Foreign& foreign) {
  using enum nb::dlpack::dtype_code;
  arrangement_.axes = foreign.axes;
  span_around(foreign.array.data(), foreign.array.itemsize());
  memory_.on_device = true;
  dtype_ = dtype_for(foreign.array.dtype());
  const auto code = static_cast<nb::dlpack::dtype_code>(foreign.array.dtype().code);
  if (code == Bool) arrangement_.encoding = Encoding::truth;
  if (code == Bfloat) arrangement_.encoding = Encoding::bf16;
  if (code == Float && size_of(dtype_) == 2) arrangement_.encoding = Encoding::f16;
}

void Source::span_around(const void* first, std::size_t element) {
  if (std::ranges::count(axes(), 0, &Stride::length) != 0) return;
  std::uint64_t after = element;
  for (const auto& [length, step] : axes()) {
    (step < 0 ? arrangement_.offset : after) += (length - 1) * std::abs(step);
  }
  memory_ = {static_cast<const std::byte*>(first) - arrangement_.offset,
             arrangement_.offset + after};
}

Shape Source::shape() const {
  Shape lengths(axes().size());
  std::ranges::transform(axes(), lengths.begin(), &Stride::length);
  return lengths;
}

bool Source::has_shape_of(const Source& other) const {
  return std::ranges::equal(axes(), other.axes(), {}, &Stride::length, &Stride::length);
}

std::uint64_t Source::size() const {
  std::uint64_t count = 1;
  for (const Stride& axis : axes()) count *= axis.length;
  return count;
}

Source& Source::as_bits() {
  dtype_ = dtype_with(stored_bytes(), false, false);
  arrangement_.encoding = Encoding::plain;
  arrangement_.swapped = false;
  return *this;
}

Axes Source::memory_order() const {
  Axes order(axes().size());
  std::iota(order.begin(), order.end(), 0);
  // An axis that only repeats is best the outermost.
  std::ranges::sort(order, std::greater{}, [&](std::size_t axis) {
    return std::pair(static_cast<std::uint64_t>(std::abs(axes()[axis].step)) - 1, ~axis);
  });
  return order;
}

void Source::transpose(std::span<const std::size_t> order) {
  if (std::ranges::is_sorted(order)) return;
  const std::vector<Stride> before = axes();
  std::ranges::transform(order, arrangement_.axes.begin(),
                         [&](std::size_t axis) { return before[axis]; });
}

Source Source::column(std::uint64_t index) const {
  Source part = *this;
  part.arrangement_.offset += index * axes().back().step;
  part.arrangement_.axes.pop_back();
  return part;
}

Source Source::rows(Range indices) const {
  Source part = *this;
  part.arrangement_.offset += indices.begin * axes().front().step;
  part.arrangement_.axes.front().length = indices.size();
  return part;
}

Strided Source::front(std::uint64_t most) const {
  Arrangement part = arrangement_;
  part.axes = {{std::min(most, axes().back().length), axes().back().step}};
  return {memory_, dtype_, std::move(part)};
}

MutableView Source::target() const {
  const Strided all = elements();
  if (!all.is_packed()) throw InvalidArgument("the array must be contiguous");
  return writable(all);
}

nb::tuple as_tuple(const Shape& shape) { return nb::tuple(nb::cast(shape)); }

Scalar from_python(nb::handle number) {
  if (nb::isinstance<nb::float_>(number)) return nb::cast<double>(number);
  return number < nb::int_(0) ? Scalar(nb::cast<std::int64_t>(number))
                              : Scalar(nb::cast<std::uint64_t>(number));
}

nb::object to_python(const Scalar& number) {
  if (number.is_float()) return nb::float_(number.to<double>().value());
  if (const std::optional<std::int64_t> value = number.to<std::int64_t>()) return nb::int_(*value);
  return nb::int_(number.to<std::uint64_t>().value());
}

}  // namespace yoke::python
