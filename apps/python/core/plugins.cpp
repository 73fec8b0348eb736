// A plugin's commands, on arrays in place of files.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>
#include <deque>

#include "io/base/array.hpp"
#include "python/core/operand.hpp"
#include "sdk/data/selector.hpp"
#include "sdk/options/parser.hpp"
#include "sdk/program/plugin_loader.hpp"

namespace yoke::python {
namespace {

class ArrayHost final : public plugin::Host {
 public:
  ArrayHost(plugin::Arguments arguments, Runtime& runtime)
      : arguments_(std::move(arguments)), runtime_(runtime) {}

  void add_input(nb::handle data, nb::handle shape) {
    const View view = inputs_.emplace_back(data).view();
    layouts_.push_back({view.dtype, nb::cast<plugin::Shape>(shape)});
  }
  void set_options(const RunOptions& run) {
    run_ = run;
    for (const Elements& input : inputs_) {
      if (input.view().array != nullptr) run_.arrays.push_back(input.view().bytes());
    }
  }

  [[nodiscard]] const plugin::Arguments& arguments() const override { return arguments_; }
  [[nodiscard]] std::uint64_t task_size() const override { return 0; }
  [[nodiscard]] const plugin::Layout& layout(std::size_t input) const override {
    return layouts_.at(input);
  }
  /// A run takes a yoke.Array where it lies. A plugin may also read any view that is not on a
  /// device.
  View read(std::size_t input) override { return on_host(inputs_.at(input).view()); }
  MutableView read_for_update(std::size_t input, std::uint64_t capacity) override {
    const View from = read(input);
    if (capacity < from.size) throw Error("the command leaves no room for its input");
    const MutableView copy = allocate(from.dtype, capacity);
    if (from.size != 0) std::memcpy(copy.data, from.data, from.bytes().size);
    return copy;
  }
  MutableView allocate(DType dtype, std::uint64_t size) override {
    return allocated_.emplace_back(io::Layout{dtype, {size}});
  }
  View original(std::size_t input) override { return read(input); }
  View on_host(View view) override {
    detail::view_on_host(view.bytes(), false);
    return view;
  }
  Runtime& runtime() override { return runtime_; }
  [[nodiscard]] const RunOptions& run_options() const override { return run_; }

 private:
  plugin::Arguments arguments_;
  Runtime& runtime_;
  RunOptions run_;
  std::vector<Elements> inputs_;
  std::vector<plugin::Layout> layouts_;
  std::deque<io::HostArray> allocated_;
};

nb::dict fields_of(const plugin::Result& result) {
  nb::dict fields;
  for (const plugin::Field& field : result.fields) {
    fields[field.name.c_str()] = std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_same_v<T, View>) {
            return field.lists == 0 ? to_numpy(value)
                                    : to_numpy(value).attr("reshape")(field.lists, -1);
          } else {
            return nb::cast(value);
          }
        },
        field.value);
  }
  if (result.array) {
    fields["array"] =
        to_numpy(*result.array)
            .attr("reshape")(result.shape.value_or(plugin::Shape{result.array->size}));
  }
  return fields;
}

cli::Syntax syntax_of(const plugin::Command& command) {
  return {command.name, command.summary, {{"Options", command.options}}};
}

/// Each of the `arrays` is its data and its shape.
nb::dict run_command(const plugin::Command& command, Call& call, const nb::list& arrays,
                     const cli::Words& words) {
  const cli::Parsed parsed = cli::parse(syntax_of(command), words);
  cli::refuse_operands(parsed.operands);
  if (cli::selection_needs(command, parsed.arguments).places || !parsed.files_written.empty()) {
    throw InvalidArgument(
        "--weights, --mask, --per and options that write files are for the command line");
  }
  if (arrays.size() != command.inputs.size()) {
    throw nb::type_error((command.name + " takes " + std::to_string(command.inputs.size()) +
                          " arrays, not " + std::to_string(arrays.size()))
                             .c_str());
  }
  ArrayHost host(parsed.arguments, *call.runtime);
  for (const nb::handle array : arrays) host.add_input(array[0], array[1]);
  std::unique_ptr<plugin::Instance> instance;
  plugin::Result result;
  call.run(std::numeric_limits<double>::infinity(), [&](const RunOptions& run) {
    host.set_options(run);
    instance = command.prepare(host);
    if (!instance) throw Error("the command " + command.name + " prepared nothing to run");
    call.report() = call.runtime->run(instance->fresh(), host.run_options());
    result = instance->result();
  });
  return fields_of(result);
}

}  // namespace

void bind_plugins(nb::module_& module) {
  nb::class_<plugin::Command>(module, "Command")
      .def_ro("name", &plugin::Command::name)
      .def_prop_ro("help",
                   [](const plugin::Command& command) {
                     return cli::parse(syntax_of(command), {"--help"}).help;
                   })
      .def("run", &run_command);
  module.def("load_plugin", &cli::load_plugin);
}

}  // namespace yoke::python
