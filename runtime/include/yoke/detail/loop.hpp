// A loop as data: a grid, its accesses, and an entry to its body for each side. It depends on no
// type of the caller's. Include <yoke/algorithm.hpp>, not this.
#pragma once

#include <array>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "yoke/detail/loop_frame.hpp"
#include "yoke/grid.hpp"
#include "yoke/workload.hpp"

namespace yoke::detail {

/// Some indices of a loop, as the CPU's entry is given them.
struct LoopCall {
  Box box;                  ///< It is not empty.
  const Binding* bindings;  ///< One for each use, with its origin for these indices.
  std::byte* fold;          ///< The worker's Fold.
};

/// The two kernels of loop_kernels.cuh.
enum class LoopLaunch : std::uint8_t { by_task, striding };

/// A loop's join and body, with their types erased.
struct LoopCode {
  std::string name;  ///< It tells this body's times from those of others.
  /// A LoopFunctions, whose bytes are copied to the GPU.
  std::shared_ptr<const void> functions;
  std::size_t bytes = 0;
  std::size_t alignment = 1;
  std::size_t fold_bytes = 0;  ///< 0 for a loop with no value.
  void (*cpu)(const void* functions, const LoopCall& call) = nullptr;
  void (*join)(const void* functions, std::byte* fold, const std::byte* more) = nullptr;
  /// Gives a cudaKernel_t. It is empty if the body was compiled for the CPU alone.
  std::function<void*(GpuContext& gpu, LoopLaunch launch)> gpu{};
  /// Whether its blocks copy small arrays that are read whole, which needs a WholeTile.
  bool copies_whole = true;
  /// A body that can fail on a GPU says so there in a record of this size, which begins as zeros.
  std::size_t fault_bytes = 0;
  /// It is given that record once the GPU has drained, and throws if the body failed.
  void (*throw_fault)(const void* functions, const std::byte* record) = nullptr;

  /// Each word of the functions, as if it were a pointer. Those that they have captured are there.
  [[nodiscard]] std::vector<const void*> words() const;
};

using ZeroedBlock = std::unique_ptr<void, void (*)(void*)>;
ZeroedBlock zeroed_block(std::size_t bytes, std::size_t alignment);

/// Where a worker puts together the rows that a periodic halo reaches.
struct EdgeMemory {
  ZeroedBlock block{nullptr, nullptr};
  std::size_t bytes = 0;
};

/// Combines `more` with `values`, element by element. For a sum, `more` began as `base`, if that is
/// given, and otherwise as zeros.
void combine(MutableView values, CombineRule rule, const void* more, const void* base = nullptr);

/// Whether a run with these options may use the kernel that strides.
bool lets_loops_stride(const RunOptions& options);

class Loop : public AnyWorkload {
 public:
  /// Throws InvalidArgument for an axis that runs backwards, is too long, or leaves an array.
  Loop(LoopCode code, std::span<const Range> axes, std::vector<Access> uses,
       const LoopOptions& options);

  [[nodiscard]] Plan plan() const override;
  [[nodiscard]] bool has_cpu_body() const override { return true; }
  [[nodiscard]] bool has_gpu_body(bool emulated) const override { return emulated || code_.gpu; }
  void before_run() override;
  [[nodiscard]] Grain grain() const override { return {.gpu = tasks_.parts}; }
  std::unique_ptr<CpuBody> cpu_body(Side side) override;
  GpuBody gpu_body(GpuContext& gpu) override;

  /// The Fold that the results of its runs are joined to.
  [[nodiscard]] std::byte* total() { return total_.data(); }

  [[nodiscard]] const LoopCode& code() const { return code_; }
  [[nodiscard]] const std::string& name() const { return plan_.name; }
  /// Those that the body takes. The plan has two more for each of wraps().
  [[nodiscard]] std::span<const Access> uses() const {
    return {plan_.uses.data(), bindings_.size()};
  }
  /// The uses whose periodic halo goes round an end. Origins after those of uses() say, for each of
  /// these, where element 0 stands for the array's last rows, and where for its first.
  [[nodiscard]] std::span<const std::size_t> wraps() const { return wraps_; }
  [[nodiscard]] const LoopTasks& grid() const { return tasks_; }
  [[nodiscard]] std::optional<std::uint32_t> second_halo() const { return second_halo_; }
  [[nodiscard]] std::uint64_t tasks() const { return plan_.tasks; }
  [[nodiscard]] std::uint64_t bytes() const { return plan_.bytes; }
  /// Those of the first axis, or none if the grid is empty.
  [[nodiscard]] Range indices() const { return indices_of({0, plan_.tasks}); }
  /// Whether a slab can take some of its indices: it names only Arrays, and by rows that follow
  /// them.
  [[nodiscard]] bool can_be_tiled() const;

  /// The kernel that strides, set up on one GPU.
  struct Launcher {
    /// The zeroed GPU memory that a launch adds its results to. Give it to merge_folds in the end.
    std::size_t fold_bytes;
    /// GPU memory that a launch needs only while it runs.
    std::size_t edge_bytes;

    /// Launches that overlap each need their own `folds` and `edge`.
    struct Site {
      std::byte* folds;
      std::byte* edge;
      Stream stream;
      const LaunchKernel& launch;
    };
    std::function<void(Range indices, void* const* origins, const Site& site)> launch;
  };
  Launcher launcher(GpuContext& gpu);
  void merge_folds(std::span<const std::byte> folds);

  /// One CPU worker, or one block of an emulated GPU.
  class Runner : public CpuBody {
   public:
    Runner(Loop& loop, Side side);
    void run(const Claim& claim) override;
    void run_box(const Box& box, void* const* origins, EdgeMemory& memory, const Claim& claim);
    void merge() override;
    /// The body finds `origin` in the place of that array.
    void substitute(std::size_t use, void* origin);

   private:
    Loop& loop_;
    std::vector<std::byte> own_;  ///< Its sums, and then its Fold.
    std::vector<Binding> bindings_;
    EdgeMemory edge_;
    bool records_faults_;  ///< An emulated GPU does as a real one: see LoopCode::fault_bytes.
    std::exception_ptr fault_;
    [[maybe_unused]] CacheLineGap gap_{};
  };

 protected:
  Plan plan_;

 private:
  [[nodiscard]] Range indices_of(Range tasks) const;
  void declare(Access::Detail& access, std::span<const Range> axes);
  void declare_wraps();
  /// Calls `run(indices)` for the parts of `indices`, with the bindings' origins set for each. Near
  /// an end it first has `copy(to, from, bytes)` put the rows that wrap round together, in
  /// `edge()`.
  template <class Edge, class Copy, class Run>
  void for_each_part(Range indices, void* const* origins, std::span<Binding> bindings, Edge edge,
                     Copy copy, Run run) const;
  void place_in_block();
  /// Gives the checks the rows that the maps give for these indices.
  void narrow(std::span<Binding> bindings, Range indices) const;
  void merge_sums(const std::byte* sums) const;
  std::byte* collected_folds(GpuContext& gpu, std::size_t bytes);
  [[nodiscard]] std::vector<std::byte> kernel_argument(const LoopFrame& frame) const;
  /// It has the sums and the record of a fault, which are collected at the end.
  LoopFrame frame_for(GpuContext& gpu);

  struct Totals {
    std::size_t use;
    MutableView values;
    bool copy_per_worker;
  };

  LoopCode code_;
  LoopTasks tasks_;
  std::vector<Binding> bindings_;
  std::vector<std::size_t> wraps_;
  Range inner_{0, ~std::uint64_t{0}};  ///< The indices at which no halo wraps round.
  std::size_t edge_bytes_ = 0;
  std::optional<std::uint32_t> second_halo_;
  std::vector<Totals> totals_;
  std::vector<std::shared_ptr<ArrayState>> arrays_;  ///< They last, whatever their handles do.
  std::vector<std::byte> total_;
  std::size_t sum_bytes_ = 0;
  InBlock in_block_ = InBlock::nothing;
  std::size_t block_bytes_ = 0;
  bool aliased_ = false;  ///< Two of the arrays overlap, and one of them is written.
};

}  // namespace yoke::detail
