#include "strided/feed.hpp"

#include "strided/whole.hpp"

namespace yoke::detail {

void Feed::place(bool is_first, unsigned& uses, std::uint64_t task_size) {
  task_size_ = task_size;
  if (!is_first || is_mapped()) use_ = uses++;
}

InputReader packing_reader(const Strided& elements) {
  view_on_host(elements.memory(), false);
  return [map = ElementMap(elements), from = static_cast<const std::byte*>(elements.memory().data)](
             std::uint64_t offset, std::span<std::byte> to) {
    map.read(from, {offset / map.code.bytes, (offset + to.size()) / map.code.bytes}, to.data());
  };
}

InputReader Feed::reader() const {
  if (!elements_.is_packed()) return packing_reader(elements_);
  return elements_.data == nullptr && reader_ ? *reader_ : InputReader();
}

void Feed::add_to(Plan& plan) const {
  if (is_mapped()) {
    plan.uses.push_back(read_all(memory_of(elements_)));
  } else if (use_) {
    plan.uses.push_back(read(View(elements_)).per_task(task_size_));
    plan.uses.back().detail.reader = reader();
  } else {
    plan.input = elements_.bytes();
    plan.read_input = reader();
  }
}

const std::byte* Feed::of(const Claim& claim, std::vector<std::uint64_t>& buffer) const {
  if (!use_) return claim.input<std::byte>().data();
  const Range own = items_of(claim.tasks(), task_size_, elements_.size);
  if (!is_mapped()) {
    // Element 0 of a streamed array lies outside its buffer.
    const auto origin = reinterpret_cast<std::uintptr_t>(claim.data<const std::byte>(*use_));
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const std::byte*>(origin + own.begin * bytes_each());
  }
  buffer.resize(task_count(own.size() * bytes_each(), sizeof(buffer[0])));
  auto* const packed = reinterpret_cast<std::byte*>(buffer.data());
  map().read(memory(), own, packed);
  return packed;
}

}  // namespace yoke::detail
