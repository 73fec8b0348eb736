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
  /// Whether calls for neighbouring cells may run together, as the lanes of a vector.
  static constexpr bool has_lanes = sizeof...(Handles) != 0 && !(is_a<Handles, Sum> || ...);
  static constexpr std::uint64_t lanes = 64;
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
    run_box(functions, call,
            BoundUse<Handles>::at(call.bindings[Use].origin, call.bindings[Use])...);
  }

  // By value, as is a small body: the compiler then knows that no store changes them.
  [[gnu::flatten]] static void run_box(const Functions& functions, const LoopCall& call,
                                       const BoundUse<Handles>... bound) {
    constexpr bool cheap = std::is_trivially_copy_constructible_v<Body> && sizeof(Body) <= 256;
    const std::conditional_t<cheap, Body, const Body&> body = functions.body;
    const Box box = call.box;
    // A fold for each call keeps a float sum's terms from falling far below its running total.
    Fold<T> own;
    Line at{Rank == 4 ? box.volumes.begin : 0};
    do {
      for (at.plane = box.planes.begin; at.plane < box.planes.end; ++at.plane) {
        for (at.line = box.lines.begin; at.line < box.lines.end; ++at.line) {
          const auto call_for = [&](auto last) {
            return call_body<Rank>(body, at, last, bound...);
          };
          if constexpr (has_value) {
            own.add(fold_line(box.cells, functions.join, call_for), functions.join);
          } else {
            run_line(box.cells, call_for);
          }
        }
      }
    } while (Rank == 4 && ++at.volume < box.volumes.end);
    add_to(call.fold, own, functions.join);
  }

  /// Calls `visit(lane, cell)` for whole batches of cells, and then for the rest. The calls are
  /// independent, so the compiler need not prove it in order to vectorize them. With a fixed count,
  /// GCC does so at -O2 as well.
  template <class Visit>
  static void in_lanes(Range cells, Visit visit) {
    const auto run = [&](std::uint64_t first, std::uint64_t count) {
#if !defined(__clang__) && !defined(__CUDA_ARCH__)
#pragma GCC ivdep
#endif
      for (std::uint64_t lane = 0; lane < count; ++lane) visit(lane, first + lane);
    };
    for (; cells.size() >= lanes; cells.begin += lanes) run(cells.begin, lanes);
    run(cells.begin, cells.size());
  }

  template <class Call>
  static void run_line(Range cells, Call call) {
    if constexpr (!takes_cells) {
      call(cells);
    } else if constexpr (has_lanes) {
      in_lanes(cells, [&](std::uint64_t /*lane*/, std::uint64_t x) { call(x); });
    } else {
      for (std::uint64_t x = cells.begin; x < cells.end; ++x) call(x);
    }
  }

  template <class Call>
  static T fold_line(Range cells, const Join& join, Call call) {
    const auto add = [&](T& total, const auto& term) {
      total = static_cast<T>(join(total, static_cast<T>(term)));
    };
    if constexpr (!takes_cells) {
      return static_cast<T>(call(cells));
    } else {
      if constexpr (has_lanes && std::is_arithmetic_v<T>) {
        // With one running total, each join would wait for the one before it.
        if (cells.size() >= 2 * lanes) {
          std::array<T, lanes> totals;  // NOLINT(*-member-init): the next line sets them.
          in_lanes({cells.begin, cells.begin + lanes}, [&](std::uint64_t lane, std::uint64_t x) {
            totals[lane] = static_cast<T>(call(x));
          });
          in_lanes({cells.begin + lanes, cells.end},
                   [&](std::uint64_t lane, std::uint64_t x) { add(totals[lane], call(x)); });
          for (std::uint64_t half = lanes / 2; half != 0; half /= 2) {
            for (std::uint64_t lane = 0; lane < half; ++lane)
              add(totals[lane], totals[half + lane]);
          }
          return totals[0];
        }
      }
      T value = static_cast<T>(call(cells.begin));
      for (std::uint64_t x = cells.begin + 1; x < cells.end; ++x) add(value, call(x));
      return value;
    }
  }
};

#ifdef __CUDACC__
/// A loop on one axis with no uses never strides, so it is spared that kernel.
template <class Code, bool MayStride>
void* compiled_kernel(GpuContext& /*gpu*/, [[maybe_unused]] LoopLaunch launch) {
  if constexpr (MayStride) {
    if (launch == LoopLaunch::striding) {
      static void* const handle = handle_of(stride_kernel<Code>);  // It serves every device.
      return handle;
    }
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
