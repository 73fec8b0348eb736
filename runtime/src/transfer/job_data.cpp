#include "transfer/job_data.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <new>

#include "base/on_exit.hpp"
#include "transfer/aliases.hpp"

namespace yoke::detail {
namespace {
// Longer parts take fewer reads; a shorter one is still in the core's cache for the body.
constexpr std::uint64_t streamed_part_bytes = 256 << 10;

/// See RunOptions::arrays.
void name_array(std::vector<Operand>& operands, const Bytes& array) {
  const auto writes_it = [&](const Operand& operand) {
    return operand.writes() && overlap(operand.memory(), array);
  };
  if (std::ranges::any_of(operands, writes_it)) return;
  for (Operand& operand : operands) {
    const Range own = addresses(operand.memory());
    if (own.empty() || intersect(own, addresses(array)) != own) continue;
    Access::Detail use = operand.use();
    use.memory.array = array.array;
    operand = Operand(operand.index(), std::move(use));
  }
}
}  // namespace

void require_own_array(const ArrayState* array, const ArrayCache& cache) {
  if (array == nullptr || &array->cache() == &cache) return;
  throw InvalidArgument(
      "the job names an Array that belongs to another runtime, or was made before a fork; pass "
      "its host() instead, or make it on this runtime");
}

void require_own_arrays(std::span<const Operand> operands, const ArrayCache& cache) {
  for (const Operand& operand : operands) require_own_array(operand.array(), cache);
}

JobData::JobData(const Plan& plan, const RunOptions& options, const ArrayCache& cache,
                 const Slide* slide, const TransferSink& sink)
    : plan_(plan), slide_(slide), read_input_(options.read_input), operands_(operands_of(plan)) {
  for (const Bytes& array : options.arrays) name_array(operands_, array);
  require_own_arrays(operands_, cache);
  // In place, claims must ascend; and nothing can be copied for a kernel that is already running.
  bool may_cache = slide == nullptr && !plan.in_place && options.launch != Launch::resident;
  std::map<ArrayState*, bool> written;
  for (const Operand& operand : operands_) {
    note_use(operand, sink);
    if (operand.array() == nullptr) continue;
    written[operand.array()] |= operand.writes();
    if (operand.by_address()) continue;
    cacheable_ = true;
    // A GPU's copy would miss what a body writes through its own pointer.
    may_cache &= std::ranges::none_of(operands_, [&](const Operand& other) {
      return other.by_address() && overlap(other.memory(), operand.memory());
    });
  }
  cacheable_ &= may_cache;
  if (!plan.uses.empty() && plan.uses.front().detail.index_tasks != 1)
    parts_done_ = decltype(parts_done_)(plan.tasks / plan.uses.front().detail.index_tasks);
  arrays_.reserve(written.size());
  for (const auto& [array, writes] : written) {
    array->begin_use(writes);
    arrays_.emplace_back(array, EndUse{array->shared_from_this()});
  }
}

void JobData::note_use(const Operand& operand, const TransferSink& sink) {
  const Bytes& memory = operand.memory();
  if (!memory.on_device && memory.data != nullptr && memory.size != 0) ready_for_host(memory.data);
  settle_aliases(memory, operand.writes(), sink);
  reads_beside_writes_ |= operand.use().unwritten;
  if (operand.by_address()) return;
  origins_.at(operand.index()) = operand.origin(operand.base());
  streamed_[operand.index()] = operand.streamed();
}

Bytes JobData::input(Range tasks, const Origins& origins) const {
  const Range part = items_of(tasks, plan_.task_bytes, plan_.input.size);
  if (plan_.input.size == 0) return {};
  return {displace(origins.at(plan_.uses.size()), part.begin), part.size(), plan_.input.on_device};
}

std::uint64_t JobData::tasks_in(std::uint64_t bytes, OperandSet which) const {
  std::uint64_t all = 0;
  for (const Operand& operand : operands_) {
    if (has(which, operand)) all += operand.bytes_of({0, plan_.tasks}, 0).size();
  }
  const std::uint64_t task = all / std::max<std::uint64_t>(plan_.tasks, 1);
  return std::max<std::uint64_t>(1, bytes / std::max({task, plan_.task_bytes, std::uint64_t{1}}));
}

std::uint64_t JobData::slot_bytes(OperandSet which, std::uint64_t tasks) const {
  std::uint64_t bytes = round_up(sizeof(Origins), gpu_alignment);
  for (const Operand& operand : operands_) {
    if (has(which, operand))
      bytes += gpu_alignment + round_up(operand.most_bytes(tasks, plan_.tasks), gpu_alignment);
  }
  return bytes;
}

const Origins& JobData::fill_slot(OperandSet which, Range tasks, void* slot) const {
  Origins& origins = *new (slot) Origins(origins_);
  std::uint64_t used = sizeof(Origins);
  for (const Operand& operand : operands_) {
    if (!has(which, operand)) continue;
    const Range bytes = operand.bytes_of(tasks);
    const std::uint64_t place = round_up(used, gpu_alignment) + bytes.begin % gpu_alignment;
    const std::span to(static_cast<std::byte*>(slot) + place, bytes.size());
    used = place + bytes.size();
    origins.at(operand.index()) = displace(slot, place - bytes.begin);
    if (bytes.empty()) continue;
    if (operand.streamed()) {
      (operand.use().reader ? operand.use().reader : read_input_)(bytes.begin, to);
    } else {
      std::memcpy(to.data(), operand.base() + bytes.begin, to.size());
    }
  }
  return origins;
}

void JobData::run_on_host(Range tasks, CpuBody& body, ClaimContext& context,
                          std::shared_ptr<void>& buffer, const TransferSink& sink) const {
  for (const Operand& operand : operands_) {
    if (operand.array() == nullptr || operand.use().reach == Access::Reach::gpu_alone) continue;
    // A persistent kernel's feeder writes every dirty row back, which must not undo this claim.
    const bool needs_old = operand.needs_old_rows() || !cacheable_;
    operand.array()->open_on_host(operand.bytes_of(tasks), needs_old, operand.writes(), sink);
  }
  // Through an unwritten read, a GPU may copy these rows while they are being written.
  std::vector<std::pair<ArrayState*, Range>> exposed;
  for (const Operand& operand : operands_) {
    if (reads_beside_writes_ && operand.array() != nullptr && operand.writes())
      exposed.emplace_back(operand.array(), operand.bytes_of(tasks));
  }
  const OnExit drop_copies([&] {
    for (const auto& [array, bytes] : exposed) array->open_on_host(bytes, false, true, sink);
  });
  const auto run = [&](Range part, const Origins& origins) {
    body.run(
        Claim(part, input(part, origins), context, std::span(origins).first(plan_.uses.size())));
  };
  if (streamed_.none()) return run(tasks, origins_);

  const std::uint64_t step = std::min(tasks_in(streamed_part_bytes, streamed_), plan_.tasks);
  // From the heap, which keeps its pages. Fresh ones would take longer than a small job.
  if (!buffer)
    buffer.reset(std::aligned_alloc(gpu_alignment, slot_bytes(streamed_, step)), &std::free);
  if (!buffer) throw std::bad_alloc();
  for (std::uint64_t first = tasks.begin; first < tasks.end && !context.cancelled();
       first += step) {
    const Range part{first, std::min(first + step, tasks.end)};
    run(part, fill_slot(streamed_, part, buffer.get()));
  }
}

void JobData::finish_on_host(Range tasks) const {
  const auto finish = [this](Range done) {
    for (const Operand& operand : operands_) {
      if (operand.array() != nullptr && !operand.needs_old_rows() && !operand.whole())
        operand.array()->written_on_host(operand.bytes_of(done));
    }
  };
  if (parts_done_.empty()) return finish(tasks);
  const std::uint64_t parts = plan_.tasks / parts_done_.size();
  for (std::uint64_t task = tasks.begin; task < tasks.end; ++task) {
    if (++parts_done_[task / parts] == parts) finish({task, task + 1});
  }
}

}  // namespace yoke::detail
