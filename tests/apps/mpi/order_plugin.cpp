// A piecewise command whose result shows the order in which its pieces were merged.
#include <cstdlib>
#include <yoke/piecewise.hpp>

namespace {

namespace plugin = yoke::plugin;

/// Lists the first element of each piece.
struct Firsts {
  std::vector<std::uint64_t> values{};
  yoke::View piece{};

  void merge(const Firsts& next) {
    values.insert(values.end(), next.values.begin(), next.values.end());
  }
  auto fields() { return std::tie(values); }

  [[nodiscard]] yoke::Plan plan() const {
    return {.tasks = 1, .task_bytes = piece.bytes().size, .input = piece.bytes()};
  }
  void cpu(const yoke::Claim& claim) { values = {claim.input<std::uint64_t>().front()}; }
};

class FirstsCommand {
 public:
  explicit FirstsCommand(plugin::Host& host) : host_(host) {
    const char* const rank = std::getenv("OMPI_COMM_WORLD_RANK");  // NOLINT(concurrency-mt-unsafe)
    if (rank != nullptr && host.arguments().text("--fail-on") == rank) throw yoke::Error("unlucky");
    scratch_ = host.allocate(yoke::DType::u8, 1).as<std::uint8_t>();
    before_ = own_pass();
  }

  yoke::WorkloadRef fresh(yoke::View piece) {
    if (scratch_[0]++ != 0) throw yoke::Error("the allocated memory was not zeroed");
    return workload_ = {.piece = piece};
  }
  [[nodiscard]] Firsts partial() const { return workload_; }

  [[nodiscard]] plugin::Result result(const Firsts& whole) const {
    return {.fields = {{"run", yoke::View(whole.values)}, {"before", yoke::View(before_.values)}}};
  }

  /// It takes a pass where the other ranks do not.
  std::string mismatch(const Firsts& whole) {
    return own_pass().values.front() == whole.values.front() ? "" : "another element is first";
  }

 private:
  Firsts own_pass() {
    return plugin::pass(host_, "firsts", [this](yoke::View piece, const yoke::RunOptions& run) {
      Firsts firsts{.piece = piece};
      host_.runtime().run(firsts, run);
      return firsts;
    });
  }

  plugin::Host& host_;
  std::span<std::uint8_t> scratch_;
  Firsts workload_;
  Firsts before_;
};

}  // namespace

YOKE_PLUGIN(plugin::piecewise<FirstsCommand>(
    {.name = "firsts", .options = {{"--fail-on", "A rank that throws", "RANK", "none"}}}))
