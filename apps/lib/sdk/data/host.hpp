// The program's side of a command: its inputs loaded or streamed, and its outputs allocated.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "sdk/data/progress.hpp"
#include "sdk/data/selector.hpp"
#include "sdk/data/source.hpp"
#include "sdk/data/storage.hpp"

namespace yoke::cli {

/// Whether the user asked for work on a GPU, and did not just leave it to yoke.
bool asks_for_gpu(const RunOptions& run);

/// Whether the command, with these options, can take its input a piece at a time.
bool can_stream(const plugin::Command& command, const plugin::Arguments& arguments);

class CommandHost : public plugin::Host, private Observer {
 public:
  /// It reads only the files' headers. With no `options.memory`, the data is pinned where the
  /// policy asks for a GPU share, and pageable otherwise. The runtime must outlive this.
  CommandHost(const plugin::Command& command, plugin::Arguments arguments,
              const CommonOptions& options, Runtime& runtime, bool may_stream);
  CommandHost(const CommandHost&) = delete;
  CommandHost& operator=(const CommandHost&) = delete;
  ~CommandHost() override = default;

  [[nodiscard]] const plugin::Arguments& arguments() const override { return arguments_; }
  [[nodiscard]] std::uint64_t task_size() const override { return task_size_; }
  [[nodiscard]] const plugin::Layout& layout(std::size_t input) const override;
  View read(std::size_t input) override;
  MutableView read_for_update(std::size_t input, std::uint64_t capacity) override;
  MutableView allocate(DType dtype, std::uint64_t size) override;
  View original(std::size_t input) override;
  View on_host(View view) override;
  Runtime& runtime() override { return runtime_; }
  /// If the input is streamed, they read it and show the progress.
  [[nodiscard]] const RunOptions& run_options() const override { return run_; }
  void for_each_piece(const std::function<void(View piece)>& use) override;
  Selection selection(View piece) override;
  std::vector<View> paired(View piece) override;
  void run_pass(const detail::Pass& pass) override;

  /// Warns of the choices that were made as the inputs were opened.
  void log_notes() const;

  /// Throws InvalidArgument if -o would replace an input that holds more than was read and carried
  /// over. Otherwise it warns of what -o cannot hold of `carried`, a result's metadata or null.
  void check_losses(const io::Metadata* carried) const;

  /// Undoes what the last run wrote.
  void restore();

  [[nodiscard]] const std::vector<CommandInput>& sources() const { return sources_; }
  /// The name of a Memory, or "streamed".
  [[nodiscard]] std::string_view placement() const;
  [[nodiscard]] Memory memory() const { return memory_; }

 protected:
  /// The files, if they are streamed.
  [[nodiscard]] const io::Dataset* stream() const { return stream_; }
  /// Says where in the input the piece in hand starts.
  void move_to(std::uint64_t element) { piece_start_ = element; }

 private:
  struct Written {
    Storage* storage;
    std::optional<std::size_t> input;  ///< What it starts with, if not zeros.
  };

  /// The part of a Selector::Beside that goes with the piece in hand.
  struct Held {
    InputReader read;
    std::optional<Storage> loaded;
    Range elements;  ///< Those that are loaded.
  };

  View hold(const Selector::Beside& beside, View piece);
  void release_pages() const;
  Storage& load(std::size_t input, std::uint64_t capacity, Memory memory);

  void on_begin(const Region& region) override;
  void on_activity(const Activity& activity) override;
  void on_end(const Report& report) override;

  plugin::Arguments arguments_;
  RunOptions run_;
  std::uint64_t task_size_;
  Memory memory_;
  std::string output_;
  io::ReadOptions read_options_;
  Runtime& runtime_;
  std::vector<CommandInput> sources_;
  const io::Dataset* stream_ = nullptr;
  Selector selector_;
  std::uint64_t piece_start_ = 0;
  std::map<const Selector::Beside*, Held> held_;
  std::optional<ProgressBar> bar_;
  std::vector<const Storage*> read_;
  std::vector<std::optional<View>> originals_;
  std::deque<Storage> storages_;
  std::vector<Written> written_;
  bool used_ = false;
};

}  // namespace yoke::cli
