// The part of rounds() that depends on its body. Include <yoke/rounds.hpp>, not this.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>

namespace yoke {
namespace detail {

/// What one CPU worker has pushed.
struct OwnQueue {
  std::vector<std::byte> bytes;
  std::size_t used = 0;
};

/// Where the items of a round push.
struct QueueState {
  std::uint64_t round = 0;
  OwnQueue* own = nullptr;  ///< Null on a GPU, which has the rest.
  void* items = nullptr;
  std::uint64_t capacity = 0;
  std::uint64_t* count = nullptr;  ///< It goes on past the capacity, and from round to round.
  std::uint64_t count_before = 0;
};

}  // namespace detail

/// The items of the next round, in no fixed order. It grows as it must.
template <class Item>
class Queue {
 public:
  YOKE_HD explicit Queue(const detail::QueueState& state) : state_(state) {}

  /// The round that is running, from 0.
  [[nodiscard]] YOKE_HD std::uint64_t round() const { return state_.round; }

  YOKE_HD void push(const Item& item) const {
#ifndef __CUDA_ARCH__
    if (detail::OwnQueue* const own = state_.own) {
      if (own->used == own->bytes.size()) own->bytes.resize(2 * own->used + 256 * sizeof(Item));
      std::memcpy(own->bytes.data() + own->used, &item, sizeof(Item));
      own->used += sizeof(Item);
      return;
    }
#endif
    const std::uint64_t place =
        detail::add_relaxed(*state_.count, std::uint64_t{1}) - state_.count_before;
    // The host sees from the count that some did not fit, and has the round run again.
    if (place < state_.capacity) static_cast<Item*>(state_.items)[place] = item;
  }

 private:
  detail::QueueState state_;
};

namespace detail {

/// Some items of a round, with all that they touch at the addresses of one side.
struct RoundPart {
  const void* items = nullptr;
  Range places{};
  QueueState queue{};
  void* origins[max_uses]{};  // NOLINT(*-avoid-c-arrays): device code reads it.
};

class RoundCode {
 public:
  virtual ~RoundCode() = default;
  virtual void run(const RoundPart& part, std::span<const Binding> bindings) const = 0;
  /// Whether a real or an emulated GPU can take part.
  [[nodiscard]] virtual bool suits_gpu() const { return !built_with_cuda; }
  virtual void launch(const RoundPart& /*part*/, std::span<const Binding> /*bindings*/,
                      unsigned /*blocks*/, unsigned /*threads*/, Stream /*stream*/) const {}
};

WorkloadRef make_rounds(std::unique_ptr<RoundCode> code, std::size_t item_bytes,
                        std::span<const std::byte> first, std::span<const LoopUse> uses,
                        const RoundsOptions& options);

inline namespace YOKE_LOOP_SIDES {

template <class Item, class Body, class... Handles>
struct RoundCall {
  Body body;
  RoundPart part;
  Binding bindings[sizeof...(Handles) + 1];  // NOLINT(*-avoid-c-arrays)

  template <std::size_t... Use>
  YOKE_HD void run(std::uint64_t first, std::uint64_t stride,
                   std::index_sequence<Use...> /*uses*/) const {
    run_with(first, stride, Queue<Item>(part.queue),
             Handles(static_cast<typename Handles::Element*>(part.origins[Use]), bindings[Use])...);
  }

  YOKE_HD void run_with(std::uint64_t first, std::uint64_t stride, Queue<Item> queue,
                        Handles... handles) const {
    const auto* const items = static_cast<const Item*>(part.items);
    for (std::uint64_t i = part.places.begin + first; i < part.places.end; i += stride)
      body(items[i], queue, handles...);
  }
};

#ifdef __CUDACC__
template <class Call, class Indices>
__global__ void __launch_bounds__(1024, 1) round_kernel(const __grid_constant__ Call call) {
  call.run(std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x,
           std::uint64_t{gridDim.x} * blockDim.x, Indices{});
}
#endif

template <class Item, class Body, class... Handles>
class RoundCodeOf final : public RoundCode {
  using Call = RoundCall<Item, Body, Handles...>;
  using Indices = std::index_sequence_for<Handles...>;

 public:
  explicit RoundCodeOf(Body body) : body_(std::move(body)) {}

  [[gnu::flatten]] void run(const RoundPart& part,
                            std::span<const Binding> bindings) const override {
    call(part, bindings).run(0, 1, Indices{});
  }

#ifdef __CUDACC__
  [[nodiscard]] bool suits_gpu() const override { return true; }
  void launch(const RoundPart& part, std::span<const Binding> bindings, unsigned blocks,
              unsigned threads, Stream stream) const override {
    round_kernel<Call, Indices><<<blocks, threads, 0, stream>>>(call(part, bindings));
    check_cuda(cudaGetLastError(), "the launch of a round's kernel");
  }
#endif

 private:
  [[nodiscard]] Call call(const RoundPart& part, std::span<const Binding> bindings) const {
    Call made{body_, part, {}};
    std::ranges::copy(bindings, std::begin(made.bindings));
    return made;
  }

  Body body_;
};

}  // namespace YOKE_LOOP_SIDES
}  // namespace detail
}  // namespace yoke
