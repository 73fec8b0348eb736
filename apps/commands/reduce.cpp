#include "commands/reduce.hpp"

#include <memory>

#include "commands/commands.hpp"
#include "framework/data/reference.hpp"
#include "framework/options/common_options.hpp"

namespace yoke::cli {
namespace {

DType sum_type(DType dtype) {
  if (is_float(dtype)) return DType::f64;
  return is_signed(dtype) ? DType::i64 : DType::u64;
}

plugin::Field value_field(const Scalar& value) {
  if (!value.is_float()) {
    if (const auto whole = value.to<std::int64_t>()) return {"value", *whole};
    if (const auto large = value.to<std::uint64_t>()) return {"value", *large};
  }
  return {"value", value.to<double>().value_or(0)};
}

std::string disagreement(const Scalar& value, const Scalar& expected) {
  return "it is " + value.text() + ", and the reference has " + expected.text();
}

class ReduceInstance final : public plugin::Instance {
 public:
  explicit ReduceInstance(plugin::Host& host)
      : host_(host),
        options_(reduce_options(host.arguments(), host.layout(0).size, host.task_size())),
        values_(host.read(0)) {}

  WorkloadRef fresh() override {
    workload_ = std::make_unique<Reduction>(values_, options_);
    return *workload_;
  }

  plugin::Result result() override { return reduce_result(workload_->partial(), element_); }

  std::string mismatch() override {
    const Scalar value = workload_->result();
    const RunOptions& run = host_.run_options();
    if (run.read_input) return streamed_reduce_mismatch(value, values_, options_, run);
    if (reference::is_reduction(value, host_.original(0), options_)) return {};
    return disagreement(value, reference::reduce(host_.original(0), options_.op));
  }

 private:
  plugin::Host& host_;
  ReduceOptions options_;
  View values_;
  std::unique_ptr<Reduction> workload_;
  std::uint64_t element_ = 0;
};

}  // namespace

ReduceOptions reduce_options(const plugin::Arguments& arguments, std::uint64_t values,
                             std::uint64_t task_size) {
  const ReduceOp op = named(all_reduce_ops, arguments.text("--op"));
  if (op != ReduceOp::sum && values == 0) {
    throw InvalidArgument("empty data has no " + std::string(name(op)));
  }
  return {op, named(all_reduce_strategies, arguments.text("--strategy")), task_size};
}

plugin::Result reduce_result(const ReducePartial& whole, std::uint64_t& element) {
  const Scalar value = whole.value();
  const DType dtype = whole.op == ReduceOp::sum ? sum_type(whole.dtype) : whole.dtype;
  if (!value.store(dtype, &element)) throw Error("the result does not fit its type");
  return {.text = std::string(name(whole.op)) + " = " + value.text(),
          .fields = {{"op", std::string(name(whole.op))}, value_field(value)},
          .array = View(&element, 1, dtype),
          .shape = plugin::Shape{}};
}

std::string streamed_reduce_mismatch(const Scalar& value, View values, const ReduceOptions& options,
                                     const RunOptions& run) {
  const stream::ReferenceValue expected = stream::reference_reduction(values, options, run);
  return expected.admits(value) ? "" : disagreement(value, expected.value);
}

plugin::Command reduce_command() {
  return {.name = "reduce",
          .summary = "The sum, min or max of all values",
          .options = {{"--op", "What to find", "", "sum", names_of(all_reduce_ops), true},
                      {"--strategy", "The GPU's kernel", "", "shuffle",
                       names_of(all_reduce_strategies)}},
          .inputs = {{.pooled = true, .streamable = [](const plugin::Arguments&) { return true; }}},
          .prepare = [](plugin::Host& host) { return std::make_unique<ReduceInstance>(host); }};
}

}  // namespace yoke::cli
