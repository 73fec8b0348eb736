// For a job whose tasks are stretches of a Strided's elements.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "strided/element_map.hpp"
#include "yoke/workload.hpp"

namespace yoke::detail {

/// Gives the elements of a Strided in host memory, packed.
InputReader packing_reader(const Strided& elements);

/// Host memory reaches both sides packed, through a reader if need be. GPU memory that is not
/// packed is *mapped*: a kernel finds each element by the map().
class Feed {
 public:
  /// The `reader` is for elements with null data, and must outlive it.
  explicit Feed(Strided elements, const InputReader* reader = nullptr)
      : elements_(std::move(elements)), reader_(reader) {}

  [[nodiscard]] const Strided& elements() const { return elements_; }
  [[nodiscard]] std::uint32_t bytes_each() const {
    return static_cast<std::uint32_t>(size_of(elements_.dtype));
  }
  [[nodiscard]] bool is_mapped() const { return elements_.on_device && !elements_.is_packed(); }
  [[nodiscard]] ElementMap map() const { return ElementMap(elements_); }
  [[nodiscard]] const std::byte* memory() const {
    return static_cast<const std::byte*>(elements_.memory().data);
  }

  /// Gives it its place in a job, once those before it have theirs. The first is the Plan::input if
  /// it can be, and the others are counted in `uses`.
  void place(bool is_first, unsigned& uses, std::uint64_t task_size);
  /// Its place among the plan's uses, unless it is the input.
  [[nodiscard]] std::optional<unsigned> use() const { return use_; }
  void add_to(Plan& plan) const;

  /// A claim's elements, packed. An emulated GPU packs mapped ones in the `buffer`.
  const std::byte* of(const Claim& claim, std::vector<std::uint64_t>& buffer) const;

 private:
  [[nodiscard]] InputReader reader() const;

  Strided elements_;
  const InputReader* reader_;
  std::uint64_t task_size_ = 1;
  std::optional<unsigned> use_;
};

}  // namespace yoke::detail
