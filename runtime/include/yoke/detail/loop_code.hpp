// Erases the types of a loop's body. Include <yoke/algorithm.hpp>, not this.
#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>
#include <typeinfo>

#include "yoke/detail/loop.hpp"

// The templates differ with the compiler and with the checks, so each gives them names of its own.
// Or the linker could put one's code in place of the other's.
#if defined(__CUDACC__) && defined(YOKE_CHECKED)
#define YOKE_LOOP_SIDES checked_on_both_sides
#elif defined(__CUDACC__)
#define YOKE_LOOP_SIDES on_both_sides
#elif defined(YOKE_CHECKED)
#define YOKE_LOOP_SIDES checked_on_the_cpu
#else
#define YOKE_LOOP_SIDES on_the_cpu
#endif

#ifdef __CUDACC__
#ifndef __CUDACC_RELAXED_CONSTEXPR__
#error "<yoke/algorithm.hpp> needs nvcc's --extended-lambda and --expt-relaxed-constexpr"
#endif
#include "yoke/detail/loop_kernels.cuh"
#include "yoke/kernel.cuh"
#endif

namespace yoke::detail {

/// The accesses of uses(), with the type that the body takes for each.
template <class... Handles>
struct Uses {
  std::vector<Access> list;
};

/// From sum_into and combine_into. The body takes a `Handle<T>`.
template <template <class> class Handle, class T>
struct TotalsUse : Access {
  static_assert(
      Element<T> && sizeof(T) >= 4 && !std::is_const_v<T>,
      "yoke::sum_into and combine_into need writable floats, or integers of 32 or 64 bits");

  TotalsUse(std::span<T> values, CombineRule rule)
      : Access({.reach = Reach::whole,
                .shape = values.size(),
                .element_bytes = sizeof(T),
                .totals = values,
                .rule = rule,
                .copy_per_worker = is_a<Handle<T>, Sum>}) {}
};

template <class T>
std::conditional_t<alignof(T) <= 16, WholeTile<T>, Tile<T>> handle_for(const WholeUse<T>&);
template <class T>
Tile<T> handle_for(const Use<T>&);
template <template <class> class Handle, class T>
Handle<T> handle_for(const TotalsUse<Handle, T>&);
template <class Declared>
using HandleFor = decltype(handle_for(std::declval<const Declared&>()));

/// Stands for JitSource::body_type in the name of a kernel.
struct BodyInText;

template <class T>
Fold<T> load_fold(const std::byte* bytes) {
  Fold<T> fold;
  std::memcpy(static_cast<void*>(&fold), bytes, sizeof(fold));
  return fold;
}

inline namespace YOKE_LOOP_SIDES {

/// False for a lambda that nvcc cannot give to both sides. Only its pass for the GPU can tell.
template <class Function>
constexpr bool is_for_both_sides() {
#if defined(__CUDA_ARCH__) && defined(__NVCC__)
  return __nv_is_extended_host_device_lambda_closure_type(Function) ||
         std::string_view(__PRETTY_FUNCTION__).find("= lambda ") == std::string_view::npos;
#else
  return true;
#endif
}

/// The CPU's entry to a loop's body.
template <unsigned Rank, class T, class Join, class Body, class... Handles>
class CpuLoop {
  static constexpr bool has_value = !std::is_same_v<T, NoValue>;
  static constexpr bool takes_cells = takes_last_axis_as<Rank, Body, std::uint64_t, Handles...>();
  using Functions = LoopFunctions<Join, Body>;

 public:
  static LoopCode code(Join join, Body body) {
    return {typeid(Body).name(), keep(std::move(join), std::move(body)), sizeof(Functions),
            alignof(Functions),  has_value ? sizeof(Fold<T>) : 0,        &run,
            &join_folds};
  }

 private:
  /// The runtime looks for pointers among its bytes, so it must not have stale ones in its padding.
  static std::shared_ptr<const void> keep(Join&& join, Body&& body) {
    ZeroedBlock block = zeroed_block(sizeof(Functions), alignof(Functions));
    auto* const functions = new (block.get()) Functions{std::move(join), std::move(body)};
#if __has_builtin(__builtin_clear_padding) && !defined(__CUDA_ARCH__)
    if constexpr (std::is_trivially_copyable_v<Functions>) __builtin_clear_padding(functions);
#endif
    return {functions, [memory = std::move(block)](Functions* kept) { std::destroy_at(kept); }};
  }

  static void run(const void* functions, const LoopCall& call) {
    bind(*static_cast<const Functions*>(functions), call, std::index_sequence_for<Handles...>{});
  }

  static void join_folds(const void* functions, std::byte* into, const std::byte* more) {
    add_to(into, load_fold<T>(more), static_cast<const Functions*>(functions)->join);
  }

  static void add_to([[maybe_unused]] std::byte* into, [[maybe_unused]] const Fold<T>& more,
                     [[maybe_unused]] const Join& join) {
    if constexpr (has_value) {
      if (!more.started) return;
      Fold<T> fold = load_fold<T>(into);
      fold.add(more.value, join);
      std::memcpy(into, &fold, sizeof(fold));
    }
  }

  template <std::size_t... Use>
  static void bind(const Functions& functions, const LoopCall& call,
                   std::index_sequence<Use...> /*uses*/) {
    run_tasks(functions, call, BoundUse<Handles>::at(call.origins[Use], call.bindings[Use])...);
  }

  // By value, as is a small body: the compiler then knows that no store changes them.
  [[gnu::flatten]] static void run_tasks(const Functions& functions, const LoopCall& call,
                                         const BoundUse<Handles>... bound) {
    constexpr bool cheap = std::is_trivially_copy_constructible_v<Body> && sizeof(Body) <= 256;
    const std::conditional_t<cheap, Body, const Body&> body = functions.body;
    for (Range left = call.indices; !left.empty() && !call.claim.cancelled();) {
      const Range task{left.begin, left.begin + std::min(left.size(), call.tasks.task_size)};
      left.begin = task.end;
      const Box box = call.tasks.box_of(task);
      // A fold for each task keeps a float sum's terms from falling far below its running total.
      Fold<T> own;
      for (std::uint64_t plane = box.planes.begin; plane < box.planes.end; ++plane) {
        for (std::uint64_t line = box.lines.begin; line < box.lines.end; ++line) {
          if constexpr (has_value) {
            own.add(fold_line(functions.join, body, plane, line, box.cells, bound...),
                    functions.join);
          } else {
            run_line(body, plane, line, box.cells, bound...);
          }
        }
      }
      add_to(call.fold, own, functions.join);
    }
  }

  static void run_line(const Body& body, std::uint64_t plane, std::uint64_t line, Range cells,
                       const BoundUse<Handles>&... bound) {
    if constexpr (!takes_cells) {
      call_body<Rank>(body, plane, line, cells, bound...);
    } else if constexpr (sizeof...(Handles) == 0 || (is_a<Handles, Sum> || ...)) {
      for (std::uint64_t x = cells.begin; x < cells.end; ++x)
        call_body<Rank>(body, plane, line, x, bound...);
    } else {
      // The calls are independent, so the compiler need not prove it in order to vectorize them.
      // With a fixed count, GCC does so at -O2 as well.
      constexpr std::uint64_t batch = 64;
      std::uint64_t x = cells.begin;
      for (; cells.end - x >= batch; x += batch) {
#if !defined(__clang__) && !defined(__CUDA_ARCH__)
#pragma GCC ivdep
#endif
        for (std::uint64_t i = 0; i < batch; ++i)
          call_body<Rank>(body, plane, line, x + i, bound...);
      }
      for (; x < cells.end; ++x) call_body<Rank>(body, plane, line, x, bound...);
    }
  }

  static T fold_line([[maybe_unused]] const Join& join, const Body& body, std::uint64_t plane,
                     std::uint64_t line, Range cells, const BoundUse<Handles>&... bound) {
    if constexpr (takes_cells) {
      T value = static_cast<T>(call_body<Rank>(body, plane, line, cells.begin, bound...));
      for (std::uint64_t x = cells.begin + 1; x < cells.end; ++x) {
        value = static_cast<T>(
            join(value, static_cast<T>(call_body<Rank>(body, plane, line, x, bound...))));
      }
      return value;
    } else {
      return static_cast<T>(call_body<Rank>(body, plane, line, cells, bound...));
    }
  }
};

#ifdef __CUDACC__
/// A loop on one axis with no uses never strides, so it is spared that kernel.
template <class Code, bool MayStride>
void* compiled_kernel(GpuContext& /*gpu*/, [[maybe_unused]] LoopLaunch launch) {
  if constexpr (MayStride) {
    if (launch == LoopLaunch::striding) return handle_of(stride_kernel<Code>);
  }
  return handle_of(task_kernel<Code>);
}
#endif

/// Says in one line what is wrong with the types, and then compiles nothing that would add to it.
template <unsigned Rank, class T, class... Handles, class Join, class Body>
// NOLINTNEXTLINE(performance-unnecessary-value-param): only a JitBody is not moved.
LoopCode erase_loop([[maybe_unused]] Join join, [[maybe_unused]] Body body) {
  constexpr bool marked = is_for_both_sides<Body>() && is_for_both_sides<Join>();
  static_assert(marked,
                "a lambda in a yoke loop needs YOKE_HD after its captures: [=] YOKE_HD(...)");
  constexpr bool plain = std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T>;
  static_assert(
      plain, "yoke::transform_reduce needs a value that is trivially copyable and has a default");
  constexpr bool joins = std::is_same_v<T, NoValue> || std::is_invocable_v<const Join&, T, T>;
  static_assert(joins, "yoke::transform_reduce needs a join of two values, before the transform");
  // The first form is asked alone if it fits, since a generic body may not compile for the second.
  constexpr bool callable = [] {
    if constexpr (takes_last_axis_as<Rank, Body, std::uint64_t, Handles...>())
      return true;
    else
      return takes_last_axis_as<Rank, Body, Range, Handles...>();
  }();
  static_assert(
      callable || !joins,
      "a yoke loop needs a body that is not mutable and takes a std::uint64_t for each "
      "axis, then for each of its uses a Tile<const T>, a Tile<T> if written, or a Sum<T>");

  LoopCode code;
  if constexpr (!marked || !plain || !joins || !callable) {
  } else if constexpr (requires { typename Body::OnCpu; }) {  // A JitBody.
    code = CpuLoop<Rank, T, Join, typename Body::OnCpu, Handles...>::code(std::move(join), body);
    code.gpu = body.gpu_entry(typeid(LoopKernel<Rank, T, Join, BodyInText, Handles...>*));
  } else {
    code = CpuLoop<Rank, T, Join, Body, Handles...>::code(std::move(join), std::move(body));
#ifdef __CUDACC__
    code.gpu = &compiled_kernel < LoopKernel<Rank, T, Join, Body, Handles...>,
    Rank != 1 || sizeof...(Handles) != 0 > ;
#endif
  }
  return code;
}

template <unsigned Rank, class... Handles, class T, class Join, class Body>
std::shared_ptr<Loop> make_loop(Grid<Rank> grid, const Uses<Handles...>& uses,
                                [[maybe_unused]] const T& init, Join join, Body body,
                                const LoopOptions& options) {
  static_assert(!(is_a<Handles, Combined> || ...),
                "yoke::combine_into is for yoke::rounds, not a loop");
  auto loop =
      std::make_shared<Loop>(erase_loop<Rank, T, Handles...>(std::move(join), std::move(body)),
                             grid.axes, uses.list, options);
  if constexpr (!std::is_same_v<T, NoValue>) {
    const Fold<T> first{init, true};
    std::memcpy(loop->total(), &first, sizeof(first));
  }
  return loop;
}

}  // namespace YOKE_LOOP_SIDES
}  // namespace yoke::detail
