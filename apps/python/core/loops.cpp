// Loops and chains whose bodies are Python functions. The Python side has checked their arguments.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>

#include "python/core/kernel.hpp"
#include "python/core/operand.hpp"
#include "yoke/chain.hpp"

namespace yoke::python {
namespace {

using Grid = std::vector<std::pair<std::uint64_t, std::uint64_t>>;

Extents extents_of(nb::handle shape) {
  const auto of = [&](std::size_t axis) { return nb::cast<std::uint64_t>(shape[axis]); };
  // clang-format off
  switch (nb::len(shape)) {
    case 1:  return {of(0)};
    case 2:  return {of(0), of(1)};
    case 3:  return {of(0), of(1), of(2)};
    default: return {of(0), of(1), of(2), of(3)};
  }
  // clang-format on
}

/// The arguments of one loop, which it keeps where they are.
class LoopArguments {
 public:
  /// Each is the bytes of a scalar, or an array's data, shape, bytes in an element and Declared.
  explicit LoopArguments(const nb::list& given) {
    held_.reserve(given.size());
    for (const nb::handle each : given) {
      if (nb::isinstance<nb::bytes>(each)) {
        add_scalar(nb::borrow<nb::bytes>(each));
      } else {
        add_array(held_.emplace_back(each[0]), extents_of(each[1]), nb::cast<std::size_t>(each[2]),
                  each[3]);
      }
    }
  }

  /// Whether a cell that is written may also be reached through another of them.
  [[nodiscard]] bool aliased() const {
    return std::ranges::any_of(uses_, [&](const Access& written) {
      return written.detail.writes() && std::ranges::any_of(uses_, [&](const Access& other) {
               return &other != &written && !other.detail.unwritten &&
                      overlap(written.detail.memory, other.detail.memory);
             });
    });
  }

  std::shared_ptr<detail::Loop> loop(Kernel& kernel, const Grid& grid, std::uint64_t task_size,
                                     std::shared_ptr<void> owner = {}) const {
    std::vector<Range> axes;
    for (const auto& [begin, end] : grid) axes.push_back({begin, end});
    return kernel.loop(axes, uses_, words_, task_size, std::move(owner));
  }

 private:
  static bool overlap(const Bytes& one, const Bytes& other) {
    const auto first = reinterpret_cast<std::uintptr_t>(one.data);
    const auto second = reinterpret_cast<std::uintptr_t>(other.data);
    return first < second + other.size && second < first + one.size;
  }

  void add_scalar(const nb::bytes& value) {
    const std::size_t first = words_.size();
    words_.resize(first + task_count(value.size(), sizeof(std::uint64_t)));
    std::memcpy(&words_[first], value.data(), value.size());
  }

  void add_array(const Elements& elements, Extents shape, std::size_t element_bytes,
                 nb::handle declared) {
    using Mode = Access::Mode;
    const auto mode = nb::cast<std::string>(declared[1]);
    Access::Detail access{.shape = shape,
                          .element_bytes = element_bytes,
                          .halo = nb::cast<std::uint64_t>(declared[2]),
                          .periodic = nb::cast<bool>(declared[3]),
                          .unwritten = nb::cast<bool>(declared[4])};
    if (!access.periodic) access.halo = std::min(access.halo, shape[0]);
    if (mode == "write") access.mode = Mode::write;
    if (mode == "overwrite") access.mode = Mode::overwrite;
    if (mode == "update") access.mode = Mode::update;
    if (mode == "read_all" || mode == "sum_into") access.reach = Access::Reach::whole;
    if (mode == "sum_into") {
      access.totals = elements.target();
      access.shape = shape.size();  // A Sum has one axis.
      access.copy_per_worker = true;
    } else {
      access.memory = elements.view().bytes();
    }
    for (unsigned axis = 0; axis < shape.rank(); ++axis) words_.push_back(shape[axis]);
    words_.push_back(access.halo);
    uses_.emplace_back(std::move(access));
  }

  std::vector<Elements> held_;
  std::vector<Access> uses_;
  std::vector<std::uint64_t> words_;
};

/// For Call::run. A body may do much for each byte, which heed_signals sees to on the CPU.
double steps_of(const detail::Loop& loop) {
  return static_cast<double>(std::max(loop.bytes(), loop.grid().grid.size()));
}

nb::object run_loop(Call& call, Kernel& kernel, const LoopArguments& arguments, const Grid& grid,
                    std::uint64_t task_size) {
  const std::shared_ptr<detail::Loop> loop = arguments.loop(kernel, grid, task_size);
  const double steps = steps_of(*loop);
  call.run(kernel.is_brief(steps) ? 0 : steps, [&](const RunOptions& run) {
    call.report() = call.runtime->run(WorkloadRef(std::shared_ptr<detail::AnyWorkload>(loop)), run);
    kernel.note_time(steps, call.report()->seconds);
  });
  return kernel.value_of(loop->total());
}

struct PendingValue {
  const Kernel* kernel;
  detail::QueuedValue value;

  [[nodiscard]] nb::object get() const {
    const std::byte* fold = nullptr;
    without_gil(may_take_long(0), [&](const std::stop_token&) { fold = value.get(); });
    return kernel->value_of(fold);
  }
};

class LoopChain {
 public:
  explicit LoopChain(Call& call) : call_(call) {
    RunOptions options = call.options;
    options.stop = backlog_->stop.get_token();
    without_gil(false, [&](const std::stop_token&) { chain_.emplace(*call.runtime, options); });
  }
  LoopChain(const LoopChain&) = delete;
  LoopChain& operator=(const LoopChain&) = delete;
  /// The Python side has finished it, unless that was interrupted.
  ~LoopChain() {  // NOLINT(bugprone-exception-escape): without_gil throws only if its work does.
    stop();
    without_gil(false, [&](const std::stop_token&) { chain_.reset(); });
  }

  PendingValue add(Kernel& kernel, const LoopArguments& arguments, const Grid& grid,
                   std::uint64_t task_size) {
    const auto held_back = std::make_shared<HeldBack>(backlog_);
    const std::shared_ptr<detail::Loop> loop = arguments.loop(kernel, grid, task_size, held_back);
    held_back->weigh(steps_of(*loop));
    // A queue that is full runs, and its limit is a multiple of this.
    constexpr std::uint64_t loops_in_a_batch = 256;
    const bool may_run = !loop->can_be_tiled() || backlog_->loops % loops_in_a_batch == 0;
    PendingValue pending{&kernel, {}};
    without_gil(may_run && may_take_long(0),
                [&](const std::stop_token&) { pending.value = detail::enqueue(*chain_, loop); });
    return pending;
  }

  void stop() { static_cast<void>(backlog_->stop.request_stop()); }

  void finish() {
    without_gil(may_take_long(0),
                [&](const std::stop_token&) { call_.report() = chain_->finish(); });
  }

 private:
  /// It counts a loop in the backlog for as long as the chain keeps that loop.
  class HeldBack {
   public:
    explicit HeldBack(std::shared_ptr<Backlog> backlog) : backlog_(std::move(backlog)) {
      ++backlog_->loops;
    }
    HeldBack(const HeldBack&) = delete;
    HeldBack& operator=(const HeldBack&) = delete;
    ~HeldBack() {
      --backlog_->loops;
      backlog_->steps -= steps_;
    }
    void weigh(double steps) { backlog_->steps += steps_ = steps; }

   private:
    std::shared_ptr<Backlog> backlog_;
    double steps_ = 0;
  };

  Call& call_;
  std::shared_ptr<Backlog> backlog_ = Backlog::of_this_thread();
  std::optional<Chain> chain_;
};

nb::tuple compile_for_gpu(const std::string& text, const std::string& argument, std::size_t words,
                          int compute_capability, bool strides) {
  const std::vector<JitHeader> headers{
#include "body_header.inc"
  };
  const JitSource source{
      .body_type = "Body", .file = "<python body>", .text = text, .headers = headers};
  const std::size_t bytes = sizeof(Arguments<0>) + words * sizeof(std::uint64_t);
  const auto launch = strides ? detail::LoopLaunch::striding : detail::LoopLaunch::by_task;
  detail::KernelImage image;
  without_gil(false, [&](const std::stop_token&) {
    image = detail::compile_loop_kernel(source, bytes, argument, launch, compute_capability);
  });
  return nb::make_tuple(nb::bytes(image.code.data(), image.code.size()), image.symbol);
}

}  // namespace

void bind_loops(nb::module_& module) {
  using namespace nb::literals;
  const nb::class_<Kernel> kernel(module, "Kernel", nb::never_destruct());
  module.def(
      "make_kernel",
      [](const nb::dict& facts, std::uintptr_t fast, std::uintptr_t careful, nb::object gpu_image) {
        return new Kernel(facts, fast, careful, std::move(gpu_image));
      },
      "facts"_a, "fast"_a, "careful"_a, "gpu_image"_a.none(), nb::rv_policy::reference);
  nb::class_<LoopArguments>(module, "LoopArguments")
      .def(nb::init<const nb::list&>())
      .def_prop_ro("aliased", &LoopArguments::aliased);
  module.def("run_loop", &run_loop);

  nb::class_<PendingValue>(module, "Pending").def("get", &PendingValue::get);
  nb::class_<LoopChain>(module, "Chain")
      .def(nb::init<Call&>(), nb::keep_alive<1, 2>())
      .def("add", &LoopChain::add)
      .def("stop", &LoopChain::stop)
      .def("finish", &LoopChain::finish);

  module.def("compile_for_gpu", &compile_for_gpu);
  module.def("compile_to_ptx", &detail::compile_to_ptx);
  module.def("gpu_compiler_version", &detail::gpu_compiler_version);
  module.attr("nvrtc_file") = detail::nvrtc_file();
}

}  // namespace yoke::python
