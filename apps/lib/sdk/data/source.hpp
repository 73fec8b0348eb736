// Where one input of a command comes from: files, or a seed.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "sdk/data/seeded.hpp"
#include "sdk/options/common_options.hpp"

namespace yoke::cli {

struct CommandInput {
  plugin::Layout layout{};
  std::optional<io::Dataset> files{};
  Seeding seeding{};  ///< Used where there are no files.
  bool pooled = false;
  std::optional<std::uint64_t> ignored{};  ///< The nodata that was left out, if the command can.
  /// Where each sample must keep its place, this marks the nodata, which is then still in `files`.
  std::optional<io::Dataset> validity{};
  Words notes{};  ///< For the user.

  /// Such as "photo.png (512x512 u8)".
  [[nodiscard]] std::string text() const;
  /// The layout with several files as a first axis, if they are alike.
  [[nodiscard]] io::Layout stacked() const;
  /// Fills the start of `to`, which is host memory.
  void read_into(MutableView to, Runtime& runtime, const std::stop_token& stop) const;
};

/// What a command's options ask of its files.
struct FileNeeds {
  bool places = false;                ///< Each sample must keep its place, even one that is nodata.
  bool shape = false;                 ///< See plugin::Input::shaped.
  bool colours = false;               ///< See io::ReadOptions::colours.
  bool metadata = false;              ///< For Layout::metadata.
  std::vector<io::Column> columns{};  ///< See io::ReadOptions::other_columns.
};

/// One for each of the command's inputs, and then for each of its columns. It reads only the
/// files' headers, except that it parses a table.
std::vector<CommandInput> open_sources(const plugin::Command& command, const DataOptions& data,
                                       const FileNeeds& needs);

/// Whether a command with no FILE is to read the standard input: something is piped or redirected
/// into it, and no option describes seeded data.
bool means_standard_input(const plugin::Command& command, const DataOptions& data);

}  // namespace yoke::cli
