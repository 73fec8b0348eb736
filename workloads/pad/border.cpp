#include "pad/border.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "pad/geometry.hpp"
#include "view_checks.hpp"

namespace yoke::detail {
namespace {

constexpr std::uint64_t border_task_bytes = 64 << 10;

/// By memcpy, since the elements need not be Words.
template <class Word>
void copy_border(const BorderLayout& layout, std::byte* data, Range elements) {
  const std::uint64_t cell = layout.cell;
  const auto copy = [&](std::uint64_t to, std::uint64_t from, std::uint64_t count) {
    std::memcpy(data + to * sizeof(Word), data + from * sizeof(Word), count * sizeof(Word));
  };
  for (std::uint64_t at = elements.begin; at < elements.end;) {
    const BorderRun run = layout.run_at(at / cell);
    const std::uint64_t within = at % cell;
    const std::uint64_t left = elements.end - at;
    if (run.step == 1 || within != 0 || left < cell) {
      const std::uint64_t count = std::min(left, (run.step == 1 ? run.cells : 1) * cell - within);
      copy(run.to * cell + within, run.from * cell + within, count);
      at += count;
      continue;
    }
    const std::uint64_t cells = std::min(run.cells, left / cell);
    for (std::uint64_t to = run.to, from = run.from; to < run.to + cells; ++to, from += run.step) {
      cell == 1 ? copy(to, from, 1) : copy(to * cell, from * cell, cell);
    }
    at += cells * cell;
  }
}

}  // namespace

Border::Border(MutableView padded, const PadOptions& options) : padded_(padded) {
  require_data_to_extend(options);
  require_aligned(padded, "the padded array");
  const PadGeometry geometry(options);
  padded_.size = geometry.padded_size;
  std::uint64_t cells = geometry.padded_size / geometry.cell;
  for (const PadAxis& axis : geometry.axes) {
    const std::uint64_t inside = cells == 0 ? 0 : cells / axis.padded() * axis.length;
    axes_.push_back({{axis.length, axis.before, axis.padded()}, cells - inside});
    cells = inside;
  }
  const std::uint64_t size = geometry.padded_size - geometry.packed_size;
  const std::uint64_t task_size =
      options.task_size != 0 ? options.task_size : border_task_bytes / size_of(padded.dtype);
  layout_ = {axes_.data(), static_cast<unsigned>(axes_.size()),
             options.mode, geometry.cell,
             size,         std::min(task_size, std::max<std::uint64_t>(size, 1))};
}

Plan Border::plan() const {
  const std::uint64_t size = size_of(padded_.dtype);
  return {.name = "border",
          .variant = std::string(name(layout_.mode)) + "/" +
                     std::to_string(std::bit_width(axes_.back().padded - axes_.back().length)),
          .tasks = task_count(layout_.size, layout_.task_size),
          .task_bytes = layout_.task_size * size,
          .bytes = layout_.size * size,
          .shared = {padded_.bytes()},
          .repeatable = true};
}

void Border::cpu(const Claim& claim) const {
  dispatch_word(padded_.dtype, [&]<class Word>(Word) {
    copy_border<Word>(layout_, static_cast<std::byte*>(padded_.data),
                      items_of(claim.tasks(), layout_.task_size, layout_.size));
  });
}

}  // namespace yoke::detail
