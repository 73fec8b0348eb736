#include "python/core/kernel.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace yoke::python {
namespace {

using detail::Box;
using detail::Fold;

/// A kernel's argument has 4 KiB, most of which the bindings may take.
constexpr std::size_t most_words = 160;
/// An entry runs no more cells at a time. Ctrl-C is heeded between them, and no sum overflows.
constexpr std::uint64_t most_piece_cells = 1 << 14;
constexpr std::uint64_t vector_cells = 64;

void add_to(std::byte* fold, Value term, Join join) {
  auto sum = detail::load_fold<Value>(fold);
  sum.add(term, join);
  std::memcpy(fold, &sum, sizeof(sum));
}

template <class T>
T fact(const nb::dict& facts, const char* name) {
  return nb::cast<T>(facts[name]);
}

}  // namespace

/// It begins as a LoopFunctions does. A GPU is given that part, as far as it has words.
struct Kernel::Functions {
  struct Array {
    Extents shape;
    std::uint64_t halo;
  };

  detail::LoopFunctions<Join, Arguments<most_words>> shared;
  const Kernel* kernel;
  std::array<Array, max_uses> arrays;  ///< For the message of a fault.
  std::shared_ptr<void> owner;

  static const Functions& at(const void* address) {
    return *static_cast<const Functions*>(address);
  }
};

Kernel::Kernel(const nb::dict& facts, std::uintptr_t fast, std::uintptr_t careful,
               nb::object gpu_image)
    : key_(fact<std::string>(facts, "key")),
      name_(fact<std::string>(facts, "name")),
      indices_(fact<decltype(indices_)>(facts, "indices")),
      arrays_(fact<decltype(arrays_)>(facts, "arrays")),
      raised_(fact<decltype(raised_)>(facts, "raised")),
      reaches_(fact<decltype(reaches_)>(facts, "reaches")),
      may_fault_(fact<bool>(facts, "may_fault")),
      second_halo_(fact<decltype(second_halo_)>(facts, "second_halo")),
      fast_(std::bit_cast<Entry>(fast)),
      careful_(std::bit_cast<Entry>(careful)),
      gpu_image_(std::move(gpu_image)) {
  if (const auto op = fact<std::string>(facts, "op"); !op.empty()) {
    const CombineRule extreme = op == "min" ? CombineRule::min : CombineRule::max;
    join_ = {op == "sum" ? CombineRule::sum : extreme, fact<std::string>(facts, "value") == "f"};
  }
}

std::shared_ptr<detail::Loop> Kernel::loop(std::span<const Range> grid, std::vector<Access> uses,
                                           std::span<const std::uint64_t> words,
                                           std::uint64_t task_size, std::shared_ptr<void> owner) {
  if (words.size() > most_words || uses.size() > max_uses) {
    throw InvalidArgument(fmt::format("a loop takes at most {} arrays and {} scalars", max_uses,
                                      most_words - std::size_t{max_uses} * (max_axes + 1)));
  }
  const auto rank = static_cast<unsigned>(grid.size());
  Box box;
  for (unsigned axis = 0; axis < rank; ++axis) box = box.with(rank, axis, grid[axis]);

  const auto functions = std::make_shared<Functions>();
  functions->shared.join = join_.value_or(Join{});
  const Box inner = functions->shared.body.inner = inner_box(box, uses);
  std::ranges::copy(words, std::begin(functions->shared.body.words));
  functions->kernel = this;
  for (std::size_t use = 0; use < uses.size(); ++use)
    functions->arrays.at(use) = {uses[use].detail.shape, uses[use].detail.halo};
  functions->owner = std::move(owner);

  const bool has_rim = inner.size() != box.size();
  detail::LoopCode code{
      .name = key_,
      .functions = functions,
      .bytes = sizeof(detail::LoopFunctions<Join, Arguments<0>>) + words.size_bytes(),
      .alignment = alignof(std::uint64_t),
      .fold_bytes = join_ ? sizeof(Fold<Value>) : 0,
      .cpu =
          [](const void* own, const detail::LoopCall& call) {
            Functions::at(own).kernel->run(Functions::at(own), call);
          },
      .join =
          [](const void* own, std::byte* fold, const std::byte* more) {
            if (const auto term = detail::load_fold<Value>(more); term.started)
              add_to(fold, term.value, Functions::at(own).shared.join);
          },
      .copies_whole = false,
      .fault_bytes = may_fault_ || has_rim ? sizeof(Fault) : 0,
      .throw_fault =
          [](const void* own, const std::byte* record) {
            Fault fault{};
            std::memcpy(&fault, record, sizeof(fault));
            if (fault.number != 0) Functions::at(own).kernel->raise(Functions::at(own), fault);
          }};
  if (!gpu_image_.is_none()) code.gpu = std::bind_front(&Kernel::gpu_kernel, this, has_rim);
  return std::make_shared<detail::Loop>(
      std::move(code), grid, std::move(uses),
      LoopOptions{.task_size = task_size, .name = name_, .second_halo = second_halo_});
}

/// The indices at which every check that the fast entry lacks would pass.
Box Kernel::inner_box(const Box& grid, std::span<const Access> uses) const {
  const auto rank = static_cast<unsigned>(indices_.size());
  const Box none{.cells = {}};
  Box inner = grid;
  for (const auto& [use, axis, base, offset] : reaches_) {
    const Access::Detail& access = uses[use].detail;
    const auto length = static_cast<std::int64_t>(access.shape[axis]);
    if (axis == 0 && !access.whole()) {
      if (static_cast<std::uint64_t>(std::abs(offset)) > access.halo) return none;
      if (access.periodic) continue;
    }
    if (offset >= length || (base < 0 && offset < 0)) return none;
    if (base < 0) continue;
    const Range allowed{static_cast<std::uint64_t>(std::max<std::int64_t>(-offset, 0)),
                        static_cast<std::uint64_t>(length - offset)};
    const Range own = inner.axis(rank, base);
    const Range both{std::max(own.begin, allowed.begin), std::min(own.end, allowed.end)};
    if (both.begin >= both.end) return none;
    inner = inner.with(rank, base, both);
  }
  return inner;
}

void Kernel::run(const Functions& functions, const detail::LoopCall& call) const {
  std::array<void*, max_uses> origins{};
  for (std::size_t use = 0; use < arrays_.size(); ++use)
    origins.at(use) = call.bindings[use].origin;
  const auto run_part = [&](Entry entry, const Box& part) {
    if (part.size() != 0) run_pieces(entry, part, functions, origins.data(), call.fold);
  };
  // Each axis in turn gives up what lies before and after the inner box.
  const Box& inner = functions.shared.body.inner;
  const auto rank = static_cast<unsigned>(indices_.size());
  Box left = call.box;
  for (unsigned axis = 0; axis < rank; ++axis) {
    const Range all = left.axis(rank, axis);
    const Range kept{std::clamp(inner.axis(rank, axis).begin, all.begin, all.end),
                     std::clamp(inner.axis(rank, axis).end, all.begin, all.end)};
    run_part(careful_, left.with(rank, axis, {all.begin, kept.begin}));
    run_part(careful_, left.with(rank, axis, {kept.end, all.end}));
    left = left.with(rank, axis, kept);
  }
  run_part(fast_, left);
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the box.
void Kernel::run_pieces(Entry entry, const Box& box, const Functions& functions,
                        void* const* origins, std::byte* fold) const {
  const auto rank = static_cast<unsigned>(indices_.size());
  std::array<Range, max_axes> axes{};
  for (unsigned axis = 0; axis < rank; ++axis) axes.at(axis) = box.axis(rank, axis);
  if (box.size() > most_piece_cells) {
    unsigned axis = 0;
    while (axes.at(axis).size() == 1) ++axis;
    const Range all = axes.at(axis);
    const std::uint64_t middle =
        all.begin + round_up(all.size() / 2, axis + 1 == rank ? vector_cells : 1);
    run_pieces(entry, box.with(rank, axis, {all.begin, middle}), functions, origins, fold);
    return run_pieces(entry, box.with(rank, axis, {middle, all.end}), functions, origins, fold);
  }
  heed_signals();
  Outcome outcome{};
  entry(axes.data(), origins, std::begin(functions.shared.body.words), &outcome);
  if (outcome.fault.number != 0) raise(functions, outcome.fault);
  if (join_) add_to(fold, outcome.value, *join_);
}

void Kernel::raise(const Functions& functions, const Fault& fault) const {
  std::string call = name_;
  for (std::size_t axis = 0; axis < indices_.size(); ++axis)
    call += fmt::format("{}{}={}", axis == 0 ? "(" : ", ", indices_[axis], fault.point[axis]);
  if (fault.number >= Fault::first_raised) {
    const auto& [type, message] = raised_.at(fault.number - Fault::first_raised);
    throw BodyError(
        type, fmt::format("{}) raised {}{}{}", call, type, message.empty() ? "" : ": ", message));
  }
  const std::size_t use = (fault.number - 1) / max_axes;
  const unsigned axis = (fault.number - 1) % max_axes;
  const auto& [shape, halo] = functions.arrays.at(use);
  const bool is_outside = static_cast<std::uint64_t>(fault.index) >= shape[axis];
  throw BodyError(
      "IndexError",
      fmt::format("{}) indexed the array '{}' with {} on axis {}, {}", call, arrays_.at(use),
                  fault.index, axis,
                  is_outside ? fmt::format("whose length is {}", shape[axis])
                             : fmt::format("but it is declared with a halo of {}", halo)));
}

void* Kernel::gpu_kernel(bool has_rim, GpuContext& gpu, detail::LoopLaunch launch) {
  const std::scoped_lock lock(mutex_);
  const std::tuple key(gpu.info().compute_capability, launch == detail::LoopLaunch::striding,
                       has_rim);
  if (!images_.contains(key)) {
    const nb::gil_scoped_acquire locked;
    try {
      const auto [code, symbol] =
          nb::cast<std::pair<nb::bytes, std::string>>(std::apply(gpu_image_, key));
      images_[key] = {{code.c_str(), code.size()}, symbol};
    } catch (nb::python_error& error) {
      if (error.matches(PyExc_Exception)) throw CompileError(error.what());
      error.restore();  // Ctrl-C, which without_gil raises once the run has ended.
      throw Cancelled("the run was interrupted");
    }
  }
  return detail::load_kernel(gpu, images_.at(key));
}

nb::object Kernel::value_of(const std::byte* fold) const {
  if (!join_) return nb::none();
  const auto [value, started] = detail::load_fold<Value>(fold);
  if (!started) return nb::none();
  if (join_->is_real) return nb::float_(value.real());
  return (nb::int_(value.high) << nb::int_(64)) + nb::int_(value.low);
}

}  // namespace yoke::python
