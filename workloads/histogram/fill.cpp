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

bool is_streamed(View view) { return view.size != 0 && view.data == nullptr; }

void validate_beside(View samples, const std::optional<View>& view, const InputReader* reader,
                     const std::string& label) {
  if (!view) return;
  if (view->size != samples.size) {
    throw InvalidArgument("there are " + std::to_string(samples.size) + " samples, but " +
                          std::to_string(view->size) + " elements in the " + label);
  }
  require_aligned(*view, "the " + label);
  if (is_streamed(*view) && reader == nullptr) {
    throw InvalidArgument("to be streamed, the " + label + " must have a reader");
  }
}

TaskLayout lay_out_tasks(View samples, const Selection& selection, std::uint64_t task_size) {
  const auto bytes_in = [](const std::optional<View>& view) {
    return static_cast<std::uint32_t>(view ? size_of(view->dtype) : 0);
  };
  const std::uint64_t usual_bytes = may_be_on_gpu(samples) ? device_task_bytes : host_task_bytes;
  if (task_size == 0) task_size = usual_bytes / size_of(samples.dtype);
  return {selection.first,
          samples.size,
          static_cast<std::uint32_t>(std::min(task_size, most_task_samples)),
          bytes_in(samples),
          bytes_in(selection.weights),
          bytes_in(selection.mask),
          selection.weights ? selection.weights->dtype : DType::u8};
}

std::vector<double> table_for(const Groups& groups, std::uint32_t row_size) {
  if (groups.count > most_table_slots / row_size) {
    throw InvalidArgument(std::to_string(groups.count) + " histograms of " +
                          std::to_string(row_size - outer_slots) + " bins are more than the " +
                          std::to_string(most_table_slots) + " counts that one run can hold");
  }
  return std::vector<double>(groups.count * row_size);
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
  plan.task_bytes = std::uint64_t{layout.task_size} * layout.sample_bytes;
  plan.input = samples.bytes();
  for (const auto& [view, reader] : {std::pair{selection.weights, selection.read_weights},
                                     std::pair{selection.mask, selection.read_mask}}) {
    if (!view) continue;
    const auto use = read(*view).per_task(layout.task_size);
    plan.uses.push_back(is_streamed(*view) ? use.from(*reader) : use);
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
  SampleSpan rest{};
  if (task_edges == nullptr) {
    rest = layout.span_of(claim.tasks(), claim.input<std::byte>().data(), origin);
  } else if (const Range places = axis.places_of(claim.tasks(), *task_edges); !places.empty()) {
    worker->restrict_to(places);
    rest = {origin(0), nullptr, nullptr, 0, samples.size};
  }
  while (rest.size != 0 && !claim.cancelled()) {
    worker->add(layout.take(rest, bytes_between_checks / layout.sample_bytes));
  }
}

void HistogramFill::merge(std::shared_ptr<FillWorker>& worker) { worker->finish(); }

}  // namespace yoke::detail
