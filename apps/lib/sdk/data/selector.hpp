// Turns --weights, --mask, --per and a file's nodata into a Selection, and opens paired arrays.
#pragma once

#include <optional>

#include "sdk/data/source.hpp"
#include "yoke/selection.hpp"

namespace yoke::cli {

/// What the options ask of a sole input. It needs `places` if any of those above is given.
FileNeeds selection_needs(const plugin::Command& command, const plugin::Arguments& arguments);

/// What goes with the whole input.
struct Selector {
  /// An array that has an element for each sample, though its file may have fewer.
  struct Beside {
    DType dtype;
    InputReader read;
  };

  Selector() = default;
  /// `read` are the options that the input was opened with. It notes in `source` what it assumed.
  Selector(const plugin::Input& input, const plugin::Arguments& arguments,
           const io::ReadOptions& read, CommandInput& source);

  Groups groups{};
  std::vector<Beside> weights{};
  std::vector<Beside> paired{};  ///< See plugin::Input::paired_by.
  std::optional<Beside> mask{};
  std::vector<io::Dataset> files{};  ///< Those that they read.
};

}  // namespace yoke::cli
