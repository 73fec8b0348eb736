#include "histogram/fill.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include "histogram/fill_worker.hpp"
#include "view_checks.hpp"

namespace yoke::detail {
namespace {

constexpr std::uint64_t most_table_slots = 1 << 28;

// Each task costs a block one ticket, which counts for more at the speed of GPU memory. On the
// host, smaller tasks let the two sides end closer together.
constexpr std::uint64_t host_task_bytes = 64 << 10;
constexpr std::uint64_t device_task_bytes = 256 << 10;
// A block's 32-bit counters must hold a whole task.
constexpr std::uint64_t most_task_samples = 1 << 30;

// A claim split by output reads all the samples, and must still notice a cancellation.
constexpr std::uint64_t bytes_between_checks = 16 << 20;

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

TaskLayout lay_out_tasks(View samples, const Selection& selection, std::uint64_t task_size) {
  const auto bytes_in = [](const std::optional<View>& view) {
    return static_cast<std::uint32_t>(view ? size_of(view->dtype) : 0);
  };
  const bool interleaved = is_streamed(selection.weights) || is_streamed(selection.mask);
  // So that each of three interleaved arrays is aligned.
  const std::uint64_t unit = interleaved ? sizeof(double) : 1;
  const std::uint64_t usual_bytes = may_be_on_gpu(samples) ? device_task_bytes : host_task_bytes;
  if (task_size == 0) task_size = usual_bytes / size_of(samples.dtype);
  task_size = task_count(std::min(task_size, most_task_samples), unit) * unit;
  return {selection.first,
          samples.size,
          static_cast<std::uint32_t>(task_size),
          bytes_in(samples),
          bytes_in(selection.weights),
          bytes_in(selection.mask),
          selection.weights ? selection.weights->dtype : DType::u8,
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

void read_interleaved(const TaskLayout& layout, const Selection& selection, Range tasks,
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
  require_aligned(samples, "the array of samples");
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

HistogramFill::HistogramFill(View all, const Selection& chosen, BinAxis by, std::uint64_t task_size)
    : samples(all),
      selection(chosen),
      axis(std::move(by)),
      layout(lay_out_tasks(all, chosen, task_size)),
      table(table_for(chosen.groups, axis.row_size())) {}

GroupMap HistogramFill::groups() const {
  const auto& [count, run, ends] = selection.groups;
  if (count == 1) return {1, ~std::uint64_t{0}, nullptr};
  if (ends.empty()) return {count, run, nullptr};
  return {count, std::max<std::uint64_t>(ends.back() / count, 1), ends.data()};
}

Plan HistogramFill::plan() const {
  Plan plan{.name = axis.by_digits() ? "percentiles" : "hist",
            .variant = std::string(name(samples.dtype)),
            .repeatable = true};
  for (const std::uint64_t figure :
       std::initializer_list<std::uint64_t>{axis.row_size(), selection.groups.count, groups().run,
                                            layout.weight_bytes, layout.mask_bytes}) {
    plan.variant.append("/").append(std::to_string(std::bit_width(figure)));
  }
  if (task_edges != nullptr) {
    plan.variant += "/output";
    plan.tasks = samples.size != 0 ? task_edges->bins() : 0;
    plan.bytes = samples.bytes().size;
    plan.task_bytes = task_count(plan.bytes, task_edges->bins());
    plan.uses = {read_all(samples)};
    plan.costly_claims = plan.per_lease_only = true;
    return plan;
  }
  plan.tasks = task_count(samples.size, layout.task_size);
  plan.task_bytes = layout.task_bytes();
  plan.input = samples.bytes();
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

void HistogramFill::before_run() {
  if (std::exchange(has_run, true)) std::ranges::fill(table, 0);
}

std::shared_ptr<FillWorker> HistogramFill::make_state(Side side) {
  return std::make_shared<FillWorker>(*this, side);
}

void HistogramFill::cpu(const Claim& claim, std::shared_ptr<FillWorker>& worker) const {
  const auto origin = [&](unsigned use) { return claim.data<const std::byte>(use); };
  const auto add = [&](SampleSpan rest) {
    while (rest.size != 0 && !claim.cancelled()) {
      worker->add(layout.take(rest, bytes_between_checks / layout.sample_bytes));
    }
  };
  if (task_edges != nullptr) {
    const Range places = axis.places_of(claim.tasks(), *task_edges);
    if (places.empty()) return;
    worker->restrict_to(places);
    return add({origin(0), nullptr, nullptr, 0, samples.size});
  }
  const std::byte* input = claim.input<std::byte>().data();
  if (!layout.interleaved) return add(layout.span_of(claim.tasks(), input, origin));
  for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end; ++task) {
    add(layout.span_of({task, task + 1}, input, origin));
    input += layout.task_bytes();
  }
}

void HistogramFill::merge(std::shared_ptr<FillWorker>& worker) { worker->finish(); }

}  // namespace yoke::detail
