// A loop's GPU body: which of its two kernels runs, on what grid and with what argument.
#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "compose/loop_edges.hpp"
#include "device/device.hpp"

namespace yoke::detail {
namespace {

constexpr unsigned warp_width = 32;

/// On one axis, blocks of `large_threads` keep a multiprocessor on few stretches of the range, so
/// that what their indices gather stays in its cache.
PatchGrid cut_into_patches(Box box, unsigned rank, unsigned multiprocessors,
                           unsigned large_threads) {
  constexpr std::uint64_t cells_to_fill_a_multiprocessor = 8 * 2048;
  const std::uint64_t cells = box.size();
  const std::uint64_t fills = cells / (multiprocessors * cells_to_fill_a_multiprocessor);
  PatchGrid grid{box};
  // A thread divides to find a patch on several axes, so it takes more of each.
  grid.depth = static_cast<unsigned>(
      std::clamp<std::uint64_t>(fills, 1, rank == 1 ? 8 : PatchGrid::most_depth));
  if (rank == 1) {
    if (fills != 0) grid.threads = std::max(large_threads, grid.threads);
    grid.patches = task_count(cells, std::uint64_t{grid.threads} * grid.depth);
    return grid;
  }
  // Warps start on a multiple of 32, as the lines of memory do.
  grid.first_cell =
      box.cells.begin - (box.cells.size() >= grid.threads ? box.cells.begin % warp_width : 0);
  const std::uint64_t width = box.cells.end - grid.first_cell;
  grid.lanes = static_cast<unsigned>(std::bit_ceil(std::min<std::uint64_t>(width, grid.threads)));
  // Narrower patches leave fewer threads idle at the end of a line.
  if (grid.lanes > 2 * warp_width && round_up(width, grid.lanes) > width + width / 8)
    grid.lanes = 2 * warp_width;
  if (grid.lanes < warp_width) grid.depth = 1;
  grid.across = task_count(width, grid.lanes);
  grid.down = task_count(box.lines.size(), std::uint64_t{grid.threads} / grid.lanes * grid.depth);
  grid.patches = grid.across * grid.down * box.planes.size() * box.volumes.size();
  return grid;
}

/// Those in the bytes of a LoopKernel.
std::span<Binding> bindings_in(std::vector<std::byte>& argument, std::size_t count) {
  return {reinterpret_cast<Binding*>(&argument[sizeof(LoopFrame)]), count};
}

}  // namespace

bool lets_loops_stride(const RunOptions& options) {
  return options.launch != Launch::resident && options.blocks == 0 && options.block_threads == 0;
}

GpuBody Loop::gpu_body(GpuContext& gpu) {
  const bool may_stride = (tasks_.rank != 1 || !bindings_.empty()) && !aliased_;
  if (!wraps_.empty() || (may_stride && lets_loops_stride(gpu.options()))) {
    Launcher strider = launcher(gpu);
    std::byte* const folds = collected_folds(gpu, lease_slots * strider.fold_bytes);
    std::byte* const edges = gpu.allocate<std::byte>(lease_slots * edge_bytes_).data();
    return [this, folds, edges, strider = std::move(strider)](const Lease& lease) {
      strider.launch(indices_of(lease.tasks), lease.uses.data(),
                     {folds + lease.slot * strider.fold_bytes, edges + lease.slot * edge_bytes_,
                      lease.stream, launch_kernel});
    };
  }
  LoopFrame frame = frame_for(gpu);
  frame.folds = collected_folds(gpu, plan_.tasks * code_.fold_bytes);
  std::vector<std::byte> argument = kernel_argument(frame);
  narrow(bindings_in(argument, bindings_.size()), indices());
  return Kernel{{code_.gpu(gpu, LoopLaunch::by_task), std::move(argument)}};
}

LoopFrame Loop::frame_for(GpuContext& gpu) {
  LoopFrame frame{.tasks = tasks_};
  if (code_.fault_bytes != 0) {
    const DeviceSpan<std::byte> fault = gpu.zeroed<std::byte>(code_.fault_bytes);
    gpu.collect(fault, [this](std::span<const std::byte> record) {
      code_.throw_fault(code_.functions.get(), record.data());
    });
    frame.fault = fault.data();
  }
  if (sum_bytes_ == 0) return frame;
  const DeviceSpan<std::byte> sums = gpu.zeroed<std::byte>(sum_bytes_);
  gpu.collect(sums, [this](std::span<const std::byte> all) { merge_sums(all.data()); });
  frame.sums = reinterpret_cast<char*>(sums.data());
  return frame;
}

Loop::Launcher Loop::launcher(GpuContext& gpu) {
  LoopFrame frame = frame_for(gpu);
  constexpr std::size_t most_fold_bytes = 8 << 20;
  void* const kernel = code_.gpu(gpu, LoopLaunch::striding);
  const unsigned multiprocessors = gpu.info().multiprocessors;
  const FullGrid full = full_grid(gpu, kernel, block_bytes_);
  // One block more than fits would start only when the others had ended, and double the time.
  const auto blocks_of = [full](unsigned threads) -> std::uint64_t {
    return std::max(threads == PatchGrid::usual_threads ? full.usual_blocks : full.blocks, 1);
  };
  const std::uint64_t slot_folds =
      std::min({std::max(blocks_of(PatchGrid::usual_threads), blocks_of(full.threads)),
                cut_into_patches(tasks_.grid, tasks_.rank, multiprocessors, full.threads).patches,
                most_fold_bytes / lease_slots / std::max<std::size_t>(code_.fold_bytes, 1)});
  frame.in_block = in_block_;

  std::vector<std::byte> argument = kernel_argument(frame);
  for (const Totals& each : totals_) {
    if (!each.copy_per_worker) continue;
    Binding& binding = bindings_in(argument, bindings_.size())[each.use];
    binding.origin = frame.sums + binding.offset;
    binding.is_workers_own = true;
  }

  auto launch = [=, this, argument = std::move(argument)](Range indices, void* const* origins,
                                                          const Launcher::Site& site) mutable {
    const std::span<Binding> bindings = bindings_in(argument, bindings_.size());
    const auto copy = [&](void* to, const void* from, std::size_t bytes) {
      enqueue({to, from, bytes}, site.stream);
    };
    const auto run = [&](Range some) {
      LoopFrame& own = *reinterpret_cast<LoopFrame*>(argument.data());
      const PatchGrid& grid = own.patch_grid =
          cut_into_patches(tasks_.box_of(some), tasks_.rank, multiprocessors, full.threads);
      own.folds = site.folds;
      // A block that has something to load or to hand in takes many patches, and any other one.
      const std::uint64_t most_blocks = code_.fold_bytes != 0 || block_bytes_ != 0
                                            ? std::min(slot_folds, blocks_of(grid.threads))
                                            : std::numeric_limits<int>::max();
      // The argument has one binding more than the loop, which stands in for any that it lacks.
      std::array<void*, 7> arguments{argument.data()};
      for (std::size_t use = 0; use + 1 < arguments.size(); ++use)
        arguments.at(use + 1) =
            static_cast<void*>(&bindings.data()[std::min(use, bindings.size())].origin);
      site.launch(
          kernel,
          {static_cast<unsigned>(std::min(grid.patches, most_blocks)), grid.threads, block_bytes_},
          arguments.data(), site.stream);
    };
    for_each_part(indices, origins, bindings, [&] { return site.edge; }, copy, run);
  };
  return {slot_folds * code_.fold_bytes, edge_bytes_, std::move(launch)};
}

std::byte* Loop::collected_folds(GpuContext& gpu, std::size_t bytes) {
  if (bytes == 0) return nullptr;
  const DeviceSpan<std::byte> folds = gpu.zeroed<std::byte>(bytes);
  gpu.collect(folds, [this](std::span<const std::byte> all) { merge_folds(all); });
  return folds.data();
}

/// The bytes of a LoopKernel, which has one more Binding than the loop has uses.
std::vector<std::byte> Loop::kernel_argument(const LoopFrame& frame) const {
  const std::size_t alignment = std::max(code_.alignment, alignof(LoopFrame));
  const std::size_t functions_at =
      round_up(sizeof(frame) + (bindings_.size() + 1) * sizeof(Binding), alignment);
  std::vector<std::byte> bytes(round_up(functions_at + code_.bytes, alignment));
  std::memcpy(bytes.data(), &frame, sizeof(frame));
  std::ranges::copy(std::as_bytes(std::span(bindings_)), &bytes[sizeof(frame)]);
  std::memcpy(&bytes[functions_at], code_.functions.get(), code_.bytes);
  return bytes;
}

}  // namespace yoke::detail
