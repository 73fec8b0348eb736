#include "histogram/tally.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "histogram/tally_worker.hpp"
#include "view_checks.hpp"

namespace yoke::detail {
namespace {

constexpr std::uint64_t most_table_slots = 1 << 28;

bool is_streamed(const std::optional<View>& view) {
  return view && view->size != 0 && view->data == nullptr;
}

void validate_beside(View samples, const std::optional<View>& view, const InputReader* reader,
                     const std::string& label) {
  if (!view) return;
  if (view->size != samples.size) {
    throw InvalidArgument("there are " + std::to_string(samples.size) + " samples, but " +
                          std::to_string(view->size) + " elements in the " + label);
  }
  require_aligned(*view, "the " + label);
  if (is_streamed(view) && (reader == nullptr || samples.data != nullptr)) {
    throw InvalidArgument("to be streamed, the " + label +
                          " must have a reader, and the samples must be streamed too");
  }
}

TallyLayout lay_out_tasks(View samples, const Selection& selection, std::uint64_t task_size) {
  const auto bytes_in = [](const std::optional<View>& view) {
    return static_cast<std::uint32_t>(view ? size_of(view->dtype) : 0);
  };
  const bool interleaved = is_streamed(selection.weights) || is_streamed(selection.mask);
  // So that each of three interleaved arrays is aligned.
  const std::uint64_t unit = interleaved ? sizeof(double) : 1;
  task_size = task_count(samples_in_task(samples, task_size), unit) * unit;
  return {selection.first,
          samples.size,
          static_cast<std::uint32_t>(task_size),
          bytes_in(samples),
          bytes_in(selection.weights),
          bytes_in(selection.mask),
          interleaved};
}

std::vector<double> table_for(const Groups& groups, std::uint32_t row_size) {
  if (groups.count > most_table_slots / row_size) {
    throw InvalidArgument(std::to_string(groups.count) + " histograms of " +
                          std::to_string(row_size - outer_slots) + " bins are more than the " +
                          std::to_string(most_table_slots) + " counts that one run can hold");
  }
  return std::vector<double>(groups.count * row_size);
}

void read_interleaved(const TallyLayout& layout, const Selection& selection, Range tasks,
                      std::byte* to, const InputReader& read_samples) {
  for (std::uint64_t task = tasks.begin; task < tasks.end; ++task) {
    const Range items = items_of({task, task + 1}, layout.task_size, layout.size);
    const auto read = [&](const InputReader* reader, std::uint64_t bytes) {
      if (bytes != 0) (*reader)(items.begin* bytes, {to, items.size() * bytes});
      to += layout.task_size * bytes;
    };
    read(&read_samples, layout.sample_bytes);
    read(selection.read_weights, layout.weight_bytes);
    read(selection.read_mask, layout.mask_bytes);
  }
}

}  // namespace

bool is_selective(const Selection& selection) {
  return selection.weights || selection.mask || selection.groups.count != 1;
}

void validate(View samples, const Selection& selection) {
  if (selection.groups.count == 0 || selection.groups.run == 0) {
    throw InvalidArgument("there must be at least one group, and one sample in a run");
  }
  if (const std::vector<std::uint64_t>& ends = selection.groups.ends;
      !ends.empty() && (ends.size() != selection.groups.count || !std::ranges::is_sorted(ends) ||
                        ends.back() < selection.first + samples.size)) {
    throw InvalidArgument("there must be one end for each group, ascending to that of the samples");
  }
  validate_beside(samples, selection.weights, selection.read_weights, "weights");
  validate_beside(samples, selection.mask, selection.read_mask, "mask");
  if (selection.mask && size_of(selection.mask->dtype) != 1) {
    throw InvalidArgument("the mask must be of bytes, and it is " +
                          std::string(name(selection.mask->dtype)));
  }
  if (selection.weights && selection.mask &&
      is_streamed(selection.weights) != is_streamed(selection.mask)) {
    throw InvalidArgument("the weights and the mask must both be streamed, or both be in memory");
  }
}

Tally::Tally(View all, const Selection& chosen, std::uint64_t task_size, const Slots& by,
             const Edges& edges)
    : samples(all),
      selection(chosen),
      layout(lay_out_tasks(all, chosen, task_size)),
      slots(&by),
      places(by.places(edges)),
      row_size(static_cast<std::uint32_t>(edges.bins() + outer_slots)),
      table(table_for(chosen.groups, row_size)) {}

Tally::Tally(View all, const Selection& chosen, const DigitMap& by)
    : samples(all),
      selection(chosen),
      layout(lay_out_tasks(all, chosen, 0)),
      digits(by),
      row_size(by.slots()),
      table(table_for(chosen.groups, row_size)) {}

GroupMap Tally::group_map() const {
  const auto& [count, run, ends] = selection.groups;
  if (ends.empty()) return {count, run, nullptr};
  return {count, std::max<std::uint64_t>(ends.back() / count, 1), ends.data()};
}

Plan Tally::plan() const {
  Plan plan{.name = slots != nullptr ? "hist" : "percentiles",
            .variant = std::string(name(samples.dtype)),
            .tasks = task_count(samples.size, layout.task_size),
            .task_bytes = layout.task_bytes(),
            .input = samples.bytes(),
            .repeatable = true};
  for (const std::uint64_t figure :
       std::initializer_list<std::uint64_t>{row_size, selection.groups.count, group_map().run,
                                            layout.weight_bytes, layout.mask_bytes}) {
    plan.variant.append("/").append(std::to_string(std::bit_width(figure)));
  }
  if (layout.interleaved) {
    plan.bytes = samples.size * layout.bytes_per_sample();
    plan.input.size = plan.tasks * plan.task_bytes;
    plan.gather = [this](Range tasks, std::span<std::byte> to, const InputReader& read_input) {
      read_interleaved(layout, selection, tasks, to.data(), read_input);
    };
    return plan;
  }
  for (const std::optional<View>& beside : {selection.weights, selection.mask}) {
    if (beside) plan.uses.push_back(read(*beside).per_task(layout.task_size));
  }
  return plan;
}

void Tally::before_run() { std::ranges::fill(table, 0); }

std::shared_ptr<TallyWorker> Tally::make_state(Side side) {
  return std::make_shared<TallyWorker>(*this, side);
}

void Tally::cpu(const Claim& claim, std::shared_ptr<TallyWorker>& worker) const {
  const std::byte* input = claim.input<std::byte>().data();
  const auto origin = [&](unsigned use) { return claim.data<const std::byte>(use); };
  for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end; ++task) {
    const std::uint64_t offset = (task - claim.tasks().begin) * layout.task_bytes();
    worker->add(layout.stretch(task, input + offset, origin));
  }
}

void Tally::merge(std::shared_ptr<TallyWorker>& worker) { worker->finish(); }

}  // namespace yoke::detail
