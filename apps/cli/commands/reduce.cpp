#include "yoke/reduce.hpp"

#include <memory>

#include "cli/commands/commands.hpp"
#include "cli/common_options.hpp"

namespace yoke::cli {
namespace {

ReduceOptions reduce_options(const plugin::Host& host) {
  const plugin::Arguments& arguments = host.arguments();
  const ReduceOp op = named(all_reduce_ops, arguments.text("--op"));
  if (op != ReduceOp::sum && host.layout(0).size == 0) {
    throw InvalidArgument("empty data has no " + std::string(name(op)));
  }
  return {op, named(all_reduce_strategies, arguments.text("--strategy")), host.task_size()};
}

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

class ReduceInstance final : public plugin::Instance {
 public:
  explicit ReduceInstance(plugin::Host& host)
      : host_(host), options_(reduce_options(host)), values_(host.read(0)) {}

  WorkloadRef fresh() override {
    workload_ = std::make_unique<Reduction>(values_, options_);
    return *workload_;
  }

  plugin::Result result() override {
    const Scalar value = workload_->result();
    const DType dtype = options_.op == ReduceOp::sum ? sum_type(values_.dtype) : values_.dtype;
    if (!value.store(dtype, &element_)) throw Error("the result does not fit its type");
    return {.text = std::string(name(options_.op)) + " = " + value.text(),
            .fields = {{"op", std::string(name(options_.op))}, value_field(value)},
            .array = {&element_, 1, dtype},
            .shape = {}};
  }

  std::string mismatch() override {
    const Scalar value = workload_->result();
    if (reference::is_reduction(value, host_.original(0), options_)) return {};
    return "it is " + value.text() + ", and the reference has " +
           reference::reduce(host_.original(0), options_.op).text();
  }

 private:
  plugin::Host& host_;
  ReduceOptions options_;
  View values_;
  std::unique_ptr<Reduction> workload_;
  std::uint64_t element_ = 0;  ///< Room for the result, of any type.
};

}  // namespace

plugin::Command reduce_command() {
  return {.name = "reduce",
          .summary = "The sum, min or max of all values",
          .options = {{"--op", "What to find", "", "sum", names_of(all_reduce_ops), true},
                      {"--strategy", "The GPU's kernel", "", "shuffle",
                       names_of(all_reduce_strategies)}},
          .inputs = {{.pooled = true}},
          .prepare = [](plugin::Host& host) { return std::make_unique<ReduceInstance>(host); }};
}

}  // namespace yoke::cli
