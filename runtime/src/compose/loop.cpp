// A loop's plan, its CPU workers and its merge. loop_launch.cpp has its GPU body.
#include "yoke/detail/loop.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>

#include "compose/loop_edges.hpp"
#include "transfer/aliases.hpp"
#include "transfer/operand.hpp"

namespace yoke::detail {
namespace {

/// More tasks let the sides end closer together, but each may cost a block barrier and a partial
/// result. A task is at least long enough to give each thread of a block a few indices.
constexpr std::uint64_t most_loop_tasks = 16384;
constexpr std::uint64_t least_loop_task_cells = 2048;
/// With fewer indices than this on the first axis, tasks divide a later one too, so as to be about
/// as many. Each is then long enough to repay a claim.
constexpr std::uint64_t enough_loop_tasks = 256;
constexpr std::uint64_t least_part_cells = 16384;
constexpr std::uint64_t most_partial_result_bytes = 16 << 20;

/// What an index is taken to cost where the body's memory is not named.
constexpr std::uint64_t assumed_index_bytes = 8;
/// So that no count of indices or of their bytes overflows.
constexpr std::uint64_t most_loop_indices = std::uint64_t{1} << 59;
constexpr std::size_t sum_alignment = 16;
/// A block's shared memory is faster than its cache, which is what is left of the same storage.
constexpr std::size_t most_block_bytes = 32 << 10;

/// Throws unless the axes are sound.
std::uint64_t count_cells(std::span<const Range> axes) {
  std::uint64_t cells = 1;
  for (const Range axis : axes) {
    const bool backwards = axis.end < axis.begin;
    if (backwards || __builtin_mul_overflow(cells, axis.size(), &cells) ||
        cells > most_loop_indices) {
      throw InvalidArgument(
          fmt::format("the index range from {} to {} {}", axis.begin, axis.end,
                      backwards ? "runs backwards" : "makes the loop longer than 2^59"));
    }
  }
  return cells;
}

LoopTasks cut_loop(std::span<const Range> axes, std::span<const Access> uses,
                   std::size_t value_bytes, const LoopOptions& options) {
  const std::uint64_t indices = std::max<std::uint64_t>(axes.front().size(), 1);
  const std::uint64_t row_cells = std::max<std::uint64_t>(count_cells(axes) / indices, 1);
  const std::uint64_t most_tasks =
      std::clamp<std::uint64_t>(most_partial_result_bytes / (value_bytes + 1), 1, most_loop_tasks);
  std::uint64_t size =
      std::max(task_count(least_loop_task_cells, row_cells), task_count(indices, most_tasks));
  // A task near an end copies all of a periodic halo, so it must not be much shorter than that.
  for (const auto& [use] : uses) size = std::max(size, use.periodic ? use.halo / 4 : 0);
  if (options.task_size != 0) size = options.task_size;
  LoopTasks tasks{
      .grid = {}, .rank = static_cast<unsigned>(axes.size()), .task_size = std::min(size, indices)};
  for (unsigned axis = 0; axis < axes.size(); ++axis)
    tasks.grid = tasks.grid.with(tasks.rank, axis, axes[axis]);

  // Each part would read or gather all of such a row.
  const auto copies_rows = [](const Access& use) {
    return use.detail.reader || use.detail.periodic;
  };
  const std::uint64_t parts =
      std::min(std::min(enough_loop_tasks, most_tasks) / indices, row_cells / least_part_cells);
  if (parts < 2 || options.task_size != 0 || std::ranges::any_of(uses, copies_rows)) return tasks;
  // The first axis that is long enough, or else the longest.
  const auto later = std::ranges::max_element(
      axes.subspan(1), {}, [&](Range axis) { return std::min(axis.size(), parts); });
  tasks.later_axis = static_cast<unsigned>(later - axes.begin());
  tasks.part_size = task_count(later->size(), parts);
  tasks.parts = task_count(later->size(), tasks.part_size);
  return tasks;
}

/// As a Tile keeps them.
std::uint64_t pack_later_lengths(const Extents& shape, std::size_t use) {
  const unsigned bits = shape.rank() == 4 ? Binding::length_bits_of_four : Binding::length_bits;
  std::uint64_t packed = 0;
  for (unsigned axis = 1; axis < std::max(shape.rank(), 3U); ++axis) {
    packed |= shape[axis] << (axis - 1) * bits;
    if (shape[axis] >> bits == 0) continue;
    throw InvalidArgument(fmt::format(
        "array {} of the loop's uses has 2^{} elements or more along an axis that is not its first",
        use, bits));
  }
  return packed;
}

void require_inside(std::span<const Range> axes, const Extents& shape, std::size_t use) {
  if (shape.rank() < axes.size()) {
    throw InvalidArgument(fmt::format(
        "the grid has {} axes, but array {} of its uses has {}; give it a shape, or use read_all",
        axes.size(), use, shape.rank()));
  }
  for (unsigned axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].end <= shape[axis]) continue;
    throw InvalidArgument(
        fmt::format("the grid lies outside array {} of its uses: axis {} runs from {} to {}, but "
                    "its length is {}",
                    use, axis, axes[axis].begin, axes[axis].end, shape[axis]));
  }
}

}  // namespace

ZeroedBlock zeroed_block(std::size_t bytes, std::size_t alignment) {
  const std::size_t step = std::max(alignment, sizeof(void*));
  ZeroedBlock block(std::aligned_alloc(step, round_up(bytes, step)), std::free);
  if (!block) throw std::bad_alloc();
  std::memset(block.get(), 0, bytes);
  return block;
}

void combine(MutableView values, CombineRule rule, const void* more, const void* base) {
  settle_aliases(values.bytes(), true, {});
  dispatch(values.dtype, [&]<class T>(T /*zero*/) {
    if constexpr (sizeof(T) >= 4) {
      T* const own = static_cast<T*>(values.data);
      for (std::uint64_t i = 0; i < values.size; ++i) {
        const T other = static_cast<const T*>(more)[i];
        const T began = base != nullptr ? static_cast<const T*>(base)[i] : T{0};
        if (rule == CombineRule::min) own[i] = std::min(own[i], other);
        if (rule == CombineRule::max) own[i] = std::max(own[i], other);
        if (rule == CombineRule::sum && other != began) own[i] += other - began;
      }
    }
  });
}

std::vector<const void*> LoopCode::words() const {
  std::vector<const void*> all(bytes / sizeof(void*));
  if (!all.empty())
    std::memcpy(static_cast<void*>(all.data()), functions.get(), all.size() * sizeof(void*));
  return all;
}

Loop::Loop(LoopCode code, std::span<const Range> axes, std::vector<Access> uses,
           const LoopOptions& options)
    : code_(std::move(code)),
      tasks_(cut_loop(axes, uses, code_.fold_bytes, options)),
      second_halo_(axes.size() > 1 ? options.second_halo : std::nullopt),
      total_(code_.fold_bytes) {
  const std::uint64_t cells = count_cells(axes);
  const char* const function = code_.fold_bytes != 0 ? "transform_reduce" : "for_each";
  plan_ = {
      .name = options.name.empty() ? function : options.name,
      .tasks = cells != 0 ? task_count(axes.front().size(), tasks_.task_size) * tasks_.parts : 0,
      .shared = options.shared,
      .repeatable = options.repeatable,
      .uses = std::move(uses)};
  bindings_.reserve(plan_.uses.size());
  arrays_.reserve(plan_.uses.size());
  for (Access& access : plan_.uses) declare(access.detail, axes);
  declare_wraps();
  place_in_block();

  std::uint64_t bytes = 0;
  for (const Operand& operand : operands_of(plan_)) {
    if (operand.use().reach != Access::Reach::gpu_alone)
      bytes += operand.bytes_of({0, plan_.tasks}).size();
    aliased_ = aliased_ || operand.same_as;
    if (operand.array() != nullptr) arrays_.push_back(operand.array()->shared_from_this());
  }
  if (aliased_ && !wraps_.empty()) {
    throw InvalidArgument(
        "a loop with a periodic halo cannot read and write the same cells by two of its uses; name "
        "that array once, with update");
  }
  if (plan_.tasks == 0) return;
  plan_.task_bytes = bytes != 0 ? task_count(bytes, plan_.tasks)
                                : cells / axes.front().size() / tasks_.parts * tasks_.task_size *
                                      assumed_index_bytes;
  if (!plan_.uses.empty()) plan_.bytes = bytes;
}

Plan Loop::plan() const {
  Plan plan = plan_;
  plan.variant = code_.name;
  return plan;
}

// A captured pointer need not be declared, and may lead into an Array.
void Loop::before_run() {
  for (const void* word : code_.words()) settle_arrays_at(word, arrays_);
}

Range Loop::indices_of(Range tasks) const { return tasks_.indices_of(tasks); }

bool Loop::can_be_tiled() const {
  // A GPU keeps a fold for each block of each loop in a stretch.
  constexpr std::size_t most_tiled_fold_bytes = 64;
  const auto is_plain_array = [](const Access& use) {
    return use.detail.memory.array != nullptr && !use.detail.row_map;
  };
  // A slab that has been begun cannot be run again, and the kernel that strides allows no alias.
  return !plan_.repeatable && !aliased_ && plan_.shared.empty() &&
         code_.fold_bytes <= most_tiled_fold_bytes && std::ranges::all_of(uses(), is_plain_array) &&
         std::ranges::any_of(bindings_, &Binding::own_rows);
}

/// Ties the access to the loop's tasks and grid.
void Loop::declare(Access::Detail& access, std::span<const Range> axes) {
  const std::size_t use = bindings_.size();
  const Extents shape = access.shape;
  Binding& binding = bindings_.emplace_back(
      Binding{.lengths = {shape[0], shape[1], shape[2], shape[3]},
              .later_lengths = pack_later_lengths(shape, use),
              .use = static_cast<std::uint8_t>(use),
              .rank = static_cast<std::uint8_t>(shape.rank()),
              .rule = access.rule,
              .own_rows = access.reach == Access::Reach::own_rows && !access.row_map,
              .halo = access.halo,
              .allowed = {{0, shape[0]}, {0, shape[1]}}});
  binding.is_prefetched =
      binding.own_rows && (!access.writes() || access.mode == Access::Mode::update);
  if (second_halo_) binding.second_halo = access.writes() ? 0 : *second_halo_;
  access.indices = axes.front();
  access.task_indices = tasks_.task_size;
  access.index_tasks = tasks_.parts;
  if (binding.own_rows) {
    require_inside(axes, shape, use);
    // Cells that lie outside the grid keep their values, so their rows must cross after all.
    for (unsigned axis = 1; axis < axes.size(); ++axis) {
      if (access.mode == Access::Mode::overwrite && axes[axis].size() != shape[axis])
        access.mode = Access::Mode::write;
    }
  }
  if (const std::optional<MutableView> values = std::exchange(access.totals, std::nullopt)) {
    totals_.push_back({use, *values, access.copy_per_worker});
    if (access.memory.size == 0) access.shape = 0;  // The runtime has nothing to move.
    if (!access.copy_per_worker) return;
    binding.offset = sum_bytes_;
    sum_bytes_ += round_up(values->bytes().size, sum_alignment);
  }
}

void Loop::place_in_block() {
  std::size_t end = sum_bytes_;
  for (Binding& binding : bindings_) {
    const Access::Detail& access = plan_.uses[binding.use].detail;
    if (access.reach != Access::Reach::whole || access.memory.size == 0 || !code_.copies_whole)
      continue;
    binding.offset = end;
    end += round_up(access.memory.size, sum_alignment);
  }
  if (sum_bytes_ > most_block_bytes) return;
  in_block_ = end <= most_block_bytes ? InBlock::all : InBlock::sums;
  block_bytes_ = in_block_ == InBlock::all ? end : sum_bytes_;
}

void Loop::narrow(std::span<Binding> bindings, Range indices) const {
  for (Binding& binding : bindings) {
    const Access::Detail& access = plan_.uses[binding.use].detail;
    if (!access.row_map) continue;
    const Range rows = access.row_map(indices);
    binding.allowed[0] = with_halo(rows, access.halo, access.shape[0]);
  }
}

void Loop::merge_sums(const std::byte* sums) const {
  for (const Totals& each : totals_) {
    if (each.copy_per_worker)
      combine(each.values, CombineRule::sum, sums + bindings_[each.use].offset);
  }
}

void Loop::merge_folds(std::span<const std::byte> folds) {
  for (std::size_t at = 0; at < folds.size(); at += code_.fold_bytes)
    code_.join(code_.functions.get(), total_.data(), &folds[at]);
}

std::unique_ptr<CpuBody> Loop::cpu_body(Side side) { return std::make_unique<Runner>(*this, side); }

Loop::Runner::Runner(Loop& loop, Side side)
    : loop_(loop),
      bindings_(loop.bindings_),
      records_faults_(side == Side::gpu && loop.code_.fault_bytes != 0) {
  const std::size_t own_bytes = loop.sum_bytes_ + loop.code_.fold_bytes;
  if (own_bytes != 0) own_.resize(own_bytes + sizeof(CacheLineGap));
  for (const Totals& each : loop.totals_) {
    if (each.copy_per_worker) {
      substitute(each.use, own_.data() + bindings_[each.use].offset);
    } else if (side == Side::cpu) {
      substitute(each.use, each.values.data);
    }
  }
}

void Loop::Runner::substitute(std::size_t use, void* origin) {
  bindings_[use].origin = origin;
  bindings_[use].is_workers_own = true;
}

void Loop::Runner::run(const Claim& claim) {
  std::array<void*, max_uses> origins{};
  for (std::size_t use = 0; use < loop_.plan_.uses.size(); ++use)
    origins.at(use) = claim.data<void>(use);
  const LoopTasks& tasks = loop_.tasks_;
  if (tasks.parts == 1)
    return run_box(tasks.box_of(tasks.indices_of(claim.tasks())), origins.data(), edge_, claim);
  for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end; ++task)
    run_box(tasks.box_of_task(task), origins.data(), edge_, claim);
}

void Loop::Runner::run_box(const Box& box, void* const* origins, EdgeMemory& memory,
                           const Claim& claim) {
  const LoopTasks& tasks = loop_.tasks_;
  const auto edge = [&] {
    if (memory.bytes < loop_.edge_bytes_)
      memory = {zeroed_block(loop_.edge_bytes_, gpu_alignment), loop_.edge_bytes_};
    return static_cast<std::byte*>(memory.block.get());
  };
  const auto run = [&](Range left) {
    while (!left.empty() && !claim.cancelled() && !fault_) {
      const Range task{left.begin, left.begin + std::min(left.size(), tasks.task_size)};
      left.begin = task.end;
      try {
        loop_.code_.cpu(
            loop_.code_.functions.get(),
            {box.with(tasks.rank, 0, task), bindings_.data(), own_.data() + loop_.sum_bytes_});
      } catch (...) {
        if (!records_faults_) throw;
        fault_ = std::current_exception();
      }
    }
  };
  loop_.for_each_part(box.axis(tasks.rank, 0), origins, bindings_, edge, std::memcpy, run);
}

void Loop::Runner::merge() {
  if (fault_) std::rethrow_exception(fault_);
  loop_.merge_sums(own_.data());
  loop_.merge_folds(std::span(own_).subspan(loop_.sum_bytes_, loop_.code_.fold_bytes));
}

void refuse_index(const Binding& binding, const std::uint64_t (&indices)[max_axes],
                  unsigned count) {
  std::string given;
  std::string declared;
  for (unsigned axis = 0; axis < count; ++axis) {
    given += fmt::format("{}{}", axis == 0 ? "" : ", ", static_cast<std::int64_t>(indices[axis]));
  }
  for (unsigned axis = 0; axis < binding.rank; ++axis) {
    const Range allowed = axis < 2 ? binding.allowed[axis] : Range{0, binding.lengths[axis]};
    declared += fmt::format("{}[{}, {})", axis == 0 ? "" : " by ",
                            static_cast<std::int64_t>(allowed.begin), allowed.end);
  }
  throw Error(fmt::format("a body reached array {} of its uses at ({}), but that call has only {}",
                          binding.use, given, declared));
}

}  // namespace yoke::detail
