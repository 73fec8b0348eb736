#include "histogram/fill.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <string>
#include <utility>

#include "histogram/fill_worker.hpp"
#include "task_size.hpp"
#include "view_checks.hpp"

namespace yoke::detail {
namespace {

// Each task costs a block one ticket, which counts for more at the speed of GPU memory. On the
// host, smaller tasks let the two sides end closer together.
constexpr std::uint64_t host_task_bytes = 64 << 10;
constexpr std::uint64_t device_task_bytes = 256 << 10;
// A block's 32-bit counters must hold a whole task.
constexpr std::uint64_t most_task_samples = 1 << 30;

// A claim split by output reads all the samples, and must still notice a cancellation.
constexpr std::uint64_t bytes_between_checks = 16 << 20;

void validate_beside(View samples, const Strided& other, const InputReader* reader,
                     const std::string& label) {
  if (other.size != samples.size) {
    throw InvalidArgument("there are " + std::to_string(samples.size) + " samples, but " +
                          std::to_string(other.size) + " elements in the " + label);
  }
  require_aligned(other, "the " + label);
  if (other.size != 0 && other.memory().data == nullptr && reader == nullptr) {
    throw InvalidArgument("to be streamed, the " + label + " must have a reader");
  }
}

// Rough times on a core, in nanoseconds.
constexpr double sharing_time = 8000;  ///< To call other workers at all, and to wait for the last.
constexpr double worker_time = 1200;   ///< To add up one more worker's results, beside its cells.
constexpr double cell_time = 0.5;      ///< To clear a cell of a private table, and to add it up.
constexpr double least_task_time = 4000;

double sample_time(const HistogramFill& fill) {
  const bool is_packed = fill.feeds.front().elements().is_packed();
  if (!fill.counts_slots())
    return 1.5 * static_cast<double>(fill.feeds.size()) + (is_packed ? 0 : 0.5);
  const bool are_narrow =
      fill.feeds.front().bytes_each() <= 2 && fill.row_cells <= 256 && fill.groups.count == 1;
  return (are_narrow ? 0.3 : 1.2) + (is_packed ? 0 : 0.3);
}

/// The workers share the samples, but each adds to the time of the merge. The sum of those two
/// times is least where they are equal.
unsigned workers_for(const HistogramFill& fill) {
  const double alone = static_cast<double>(fill.size) * sample_time(fill);
  const auto cells = static_cast<double>(std::uint64_t{fill.row_cells} * fill.planes());
  const double table = std::min(cells * cell_time, alone / 2);
  // A large table is merged by several.
  const double each = worker_time + std::min(table / 8, 4 * worker_time);
  const double workers = std::ceil(std::sqrt(alone / each));
  const bool pays = workers > 1 && sharing_time + table + 2 * workers * each < alone;
  return pays ? static_cast<unsigned>(std::min<double>(workers, max_threads)) : 1;
}

std::uint32_t fill_task_size(const HistogramFill& fill, std::uint64_t wanted) {
  if (wanted != 0) return static_cast<std::uint32_t>(std::min(wanted, most_task_samples));
  const Strided& samples = fill.feeds.front().elements();
  const bool is_near = !may_be_on_gpu(samples) && samples.memory().data != nullptr;
  // A worker that has all the samples adds straight to the totals.
  if (is_near && fill.useful_workers == 1)
    return static_cast<std::uint32_t>(std::max<std::uint64_t>(samples.size, 1));
  const std::uint64_t least =
      samples.on_device
          ? (fill.counts_slots() && fill.groups.count == 1 && samples.is_packed() ? 1 << 13
                                                                                  : 1 << 10)
          : std::bit_ceil(static_cast<std::uint64_t>(least_task_time / sample_time(fill)));
  const std::uint64_t most = may_be_on_gpu(samples) ? device_task_bytes : host_task_bytes;
  return static_cast<std::uint32_t>(spread_task_size(samples.size * (samples.on_device ? 2 : 1),
                                                     samples.on_device, least,
                                                     most / size_of(samples.dtype)));
}

std::uint32_t cells_in_row(const std::vector<BinAxis>& axes, double rows) {
  double cells = 1;
  for (const BinAxis& axis : axes) cells *= axis.cells();
  if (rows * (cells + outer_slots) <= max_counts) return static_cast<std::uint32_t>(cells);
  const auto text = [](double count) { return Scalar::nearest(count).text(); };
  throw InvalidArgument((rows > 1 ? text(rows) + " histograms of " : "") + text(cells) +
                        " bins are more than the " + std::to_string(max_counts) +
                        " counts that one run can hold");
}

}  // namespace

bool is_selective(const Selection& selection) {
  return selection.weights || selection.mask || selection.groups.count != 1;
}

void validate(const Strided& samples, const Selection& selection) {
  require_aligned(samples, "the array of samples");
  if (selection.groups.count == 0 || selection.groups.run == 0) {
    throw InvalidArgument("there must be at least one group, and one sample in a run");
  }
  if (const std::vector<std::uint64_t>& ends = selection.groups.ends;
      !ends.empty() && (ends.size() != selection.groups.count || !std::ranges::is_sorted(ends) ||
                        ends.back() < selection.first + samples.size)) {
    throw InvalidArgument("there must be one end for each group, ascending to that of the samples");
  }
  if (selection.weights)
    validate_beside(samples, *selection.weights, selection.read_weights, "weights");
  if (selection.more_weights.size() >= (selection.weights ? max_weights : 1)) {
    throw InvalidArgument("more_weights go beside weights, and there can be " +
                          std::to_string(max_weights) + " in all");
  }
  for (const Strided& more : selection.more_weights)
    validate_beside(samples, more, nullptr, "weights");
  if (selection.mask) validate_beside(samples, *selection.mask, selection.read_mask, "mask");
  if (selection.mask && size_of(selection.mask->dtype) != 1) {
    throw InvalidArgument("the mask must be of bytes, and it is " +
                          std::string(name(selection.mask->dtype)));
  }
}

HistogramFill::HistogramFill(std::vector<BinAxis> by, const std::vector<Strided>& samples,
                             const Selection& selection, std::uint64_t wanted_task_size)
    : axes(std::move(by)),
      feeds(samples.begin(), samples.end()),
      weights(selection.weights ? static_cast<unsigned>(selection.more_weights.size()) + 1 : 0),
      masked(selection.mask),
      groups(selection.groups),
      first(selection.first),
      size(samples.front().size),
      row_cells(cells_in_row(axes, static_cast<double>(groups.count) * planes())) {
  if (selection.weights) feeds.emplace_back(*selection.weights, selection.read_weights);
  for (const Strided& more : selection.more_weights) feeds.emplace_back(more);
  if (selection.mask) feeds.emplace_back(*selection.mask, selection.read_mask);
  useful_workers = workers_for(*this);
  task_size = fill_task_size(*this, wanted_task_size);
  unsigned uses = 0;
  for (Feed& feed : feeds) feed.place(&feed == feeds.data(), uses, task_size);
}

void HistogramFill::add_into(MutableView given) {
  if (given.size != planes() * plane_cells() || given.on_device ||
      given.dtype != (weights != 0 ? DType::f64 : DType::u64)) {
    throw InvalidArgument("the totals do not suit the histogram");
  }
  totals = given;
  adds_into = true;
}

GroupMap HistogramFill::group_map() const {
  const auto& [count, run, ends] = groups;
  if (count == 1) return {1, ~std::uint64_t{0}, nullptr};
  if (ends.empty()) return {count, run, nullptr};
  return {count, std::max<std::uint64_t>(ends.back() / count, 1), ends.data()};
}

Plan HistogramFill::plan() const {
  const Strided& samples = feeds.front().elements();
  Plan plan{.name = axes.front().by_digits() ? "percentiles" : "hist", .repeatable = true};
  for (const Feed& feed : feeds) {
    plan.variant.append(name(feed.elements().dtype))
        .append(feed.elements().is_packed() ? "/" : "~/");
  }
  for (const std::uint64_t figure : {std::uint64_t{row_cells}, groups.count, group_map().run}) {
    plan.variant.append(std::to_string(std::bit_width(figure))).append("/");
  }
  if (task_edges != nullptr) {
    plan.variant += "output";
    plan.tasks = size != 0 ? task_edges->bins() : 0;
    plan.bytes = samples.bytes().size;
    plan.task_bytes = task_count(plan.bytes, task_edges->bins());
    plan.uses = {read_all(View(samples))};
    plan.costly_claims = plan.per_lease_only = true;
    return plan;
  }
  plan.tasks = task_count(size, task_size);
  plan.task_bytes = std::uint64_t{task_size} * size_of(samples.dtype);
  plan.bytes = samples.bytes().size;
  // A stream's reader may take any time.
  if (samples.memory().data != nullptr) plan.useful_workers = useful_workers;
  for (const Feed& feed : feeds) feed.add_to(plan);
  return plan;
}

void HistogramFill::before_run() {
  outer = {};
  cpu_workers_ = 0;
  ended_.clear();
  if (adds_into) return;
  weights != 0 ? sums.assign(planes() * plane_cells(), 0) : counts.assign(plane_cells(), 0);
  totals = weights != 0 ? MutableView(sums) : MutableView(counts);
}

std::shared_ptr<FillWorker> HistogramFill::make_state(Side side) {
  // Relaxed: it is read after the joins.
  if (side == Side::cpu) std::atomic_ref(cpu_workers_).fetch_add(1, std::memory_order_relaxed);
  return std::make_shared<FillWorker>(*this, side);
}

void HistogramFill::cpu(const Claim& claim, std::shared_ptr<FillWorker>& worker) const {
  Range own = items_of(claim.tasks(), task_size, size);
  if (task_edges == nullptr) {
    worker->read_from(claim, own.begin);
  } else {
    const Range places = axes.front().places_of(claim.tasks(), *task_edges);
    if (places.empty()) return;
    worker->restrict_to(places, claim.data<const std::byte>(0));
    own = {0, size};
  }
  const std::uint64_t step = bytes_between_checks / feeds.front().bytes_each();
  for (; own.begin < own.end && !claim.cancelled(); own.begin += step) {
    worker->add({own.begin, std::min(own.begin + step, own.end)});
  }
  const bool may_be_last = own.end + std::uint64_t{task_size} * 2 * likely_workers() > size;
  if (may_be_last) worker->gather();
}

void HistogramFill::merge(std::shared_ptr<FillWorker>& worker) {
  HistogramFill& fill = worker->fill();
  worker->finish();
  if (worker->side() != Side::cpu) return;
  fill.ended_.push_back(worker);
  if (fill.ended_.size() != fill.cpu_workers_) return;
  std::vector<Addend> all;
  for (const auto& each : fill.ended_) std::ranges::copy(each->addends(), std::back_inserter(all));
  fill.weights != 0 ? add_up(all, fill.totals.as<double>())
                    : add_up(all, fill.totals.as<std::uint64_t>());
  fill.ended_.clear();
}

}  // namespace yoke::detail
