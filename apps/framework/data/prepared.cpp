#include "framework/data/prepared.hpp"

#include <deque>
#include <optional>
#include <utility>

#include "framework/data/source.hpp"
#include "framework/data/storage.hpp"

namespace yoke::cli {

class CommandHost final : public plugin::Host {
 public:
  CommandHost(std::vector<Source> sources, plugin::Arguments arguments,
              const CommonOptions& options, Runtime& runtime)
      : arguments_(std::move(arguments)),
        run_(options.run),
        task_size_(options.task_size),
        memory_(options.memory.value_or(asks_for_gpu(run_) ? Memory::pinned : Memory::pageable)),
        runtime_(runtime),
        sources_(std::move(sources)),
        originals_(sources_.size()) {
    if (options.stream && !run_.read_input) {
      throw InvalidArgument(
          "--stream needs hist or reduce of files, with no --memory and no --split output");
    }
  }

  [[nodiscard]] const plugin::Arguments& arguments() const override { return arguments_; }
  [[nodiscard]] std::uint64_t task_size() const override { return task_size_; }
  Runtime& runtime() override { return runtime_; }
  [[nodiscard]] const RunOptions& run_options() const override { return run_; }
  [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }
  [[nodiscard]] Memory memory() const { return memory_; }

  [[nodiscard]] const plugin::Layout& layout(std::size_t input) const override {
    if (input >= sources_.size()) throw Error("the command asks for an input it did not declare");
    return sources_[input].layout;
  }

  View read(std::size_t input) override {
    if (run_.read_input) return {nullptr, layout(input).size, layout(input).dtype};
    const Storage& storage = load(input, layout(input).size, memory_);
    originals_[input] = storage.host();
    return storage.view();
  }

  MutableView read_for_update(std::size_t input, std::uint64_t capacity) override {
    if (capacity < layout(input).size) throw Error("the command leaves no room for its input");
    Storage& storage = load(input, capacity, memory_);
    written_.push_back({&storage, input});
    return storage.view();
  }

  MutableView allocate(DType dtype, std::uint64_t size) override {
    Storage& storage = storages_.emplace_back(runtime_, memory_, dtype, size);
    storage.assign({});
    written_.push_back({&storage, std::nullopt});
    return storage.view();
  }

  // Made on first use, so that one unverified run in place needs no second copy.
  View original(std::size_t input) override {
    const std::uint64_t size = layout(input).size;
    std::optional<View>& copy = originals_[input];
    if (!copy) copy = load(input, size, Memory::pageable).host();
    return *copy;
  }

  View on_host(View view) override {
    if (!view.on_device) return view;
    if (view.size == 0) return {nullptr, 0, view.dtype};
    for (Storage& storage : storages_) {
      if (storage.view().data != view.data || storage.view().bytes().size < view.bytes().size) {
        continue;
      }
      storage.download();
      return {storage.host().data, view.size, view.dtype};
    }
    throw Error("the command asks for a copy of memory that is not the start of one of its arrays");
  }

  void restore() {
    if (!std::exchange(used_, true)) return;
    for (const auto& [storage, input] : written_) {
      storage->assign(input ? original(*input) : View{});
    }
  }

 private:
  struct Written {
    Storage* storage;
    std::optional<std::size_t> input;  ///< What it starts with, if not zeros.
  };

  Storage& load(std::size_t input, std::uint64_t capacity, Memory memory) {
    Storage& storage = storages_.emplace_back(runtime_, memory, layout(input).dtype, capacity);
    sources_[input].read_into(storage.host(), runtime_, run_.stop);
    storage.clear_from(layout(input).size);
    storage.upload();
    return storage;
  }

  plugin::Arguments arguments_;
  RunOptions run_;
  std::uint64_t task_size_;
  Memory memory_;
  Runtime& runtime_;
  std::vector<Source> sources_;
  std::vector<std::optional<View>> originals_;
  std::deque<Storage> storages_;
  std::vector<Written> written_;
  bool used_ = false;
};

bool asks_for_gpu(const RunOptions& run) {
  return run.policy == Policy::gpu || run.policy == Policy::dynamic ||
         (run.policy == Policy::static_split && run.alpha != 1);
}

Prepared::Prepared(const plugin::Command& command, const plugin::Arguments& arguments,
                   const CommonOptions& options, Runtime& runtime)
    : Prepared(command, arguments, options, runtime, open_sources(command, options.data)) {}

Prepared::Prepared(const plugin::Command& command, const plugin::Arguments& arguments,
                   const CommonOptions& options, Runtime& runtime, std::vector<Source> sources)
    : host_(std::make_unique<CommandHost>(std::move(sources), arguments, options, runtime)),
      instance_(command.prepare(*host_)) {
  if (!instance_) throw Error("the command " + command.name + " prepared nothing to run");
}

Prepared::Prepared(Prepared&& other) noexcept = default;
Prepared::~Prepared() = default;

WorkloadRef Prepared::fresh() {
  host_->restore();
  return instance_->fresh();
}

plugin::Result Prepared::result() { return instance_->result(); }

void Prepared::verify() {
  const std::string mismatch = instance_->mismatch();
  if (!mismatch.empty()) throw Error("the result is wrong: " + mismatch);
}

std::vector<std::string> Prepared::inputs() const {
  std::vector<std::string> texts;
  for (const Source& source : host_->sources()) texts.push_back(source.text());
  return texts;
}

Memory Prepared::memory() const { return host_->memory(); }

}  // namespace yoke::cli
