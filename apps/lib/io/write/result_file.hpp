// Writes a result as .npy, .csv, .png or .tif.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/base/array.hpp"
#include "io/write/output_file.hpp"

namespace yoke::io {

/// By the extension, in any case. A name with none, such as /dev/stdout, gets .npy. Throws
/// InvalidArgument for an extension that yoke does not write.
Format output_format(const std::string& path);

/// Takes one result. Each write commits the file, and needs only a few MiB beyond the data.
class ResultFile {
 public:
  /// Throws InvalidArgument if `path` has no output_format, or cannot be written.
  explicit ResultFile(const std::string& path);

  /// Has the write commit these too, or none. The result is renamed last: where it replaces the
  /// input, a failure must mean that it did not.
  void commit_with(std::vector<OutputFile*> others) { others_ = std::move(others); }

  /// Writes the first layout.size() elements of `data`, which is host memory. In CSV, one axis is a
  /// column; with more, a line holds the last axis, or a row of pixels.
  void write(const Layout& layout, View data);
  /// The same, except in CSV: a `lo,hi,count` table, with `sum` for floats, and with a `group`
  /// first if there are two axes. There is one more edge than bins. Any `exact_edges` are written
  /// in place of `edges`, the whole ones as integers.
  void write_histogram(const Layout& layout, View counts, std::span<const double> edges,
                       std::span<const long double> exact_edges = {});

 private:
  void commit();

  Format format_;
  OutputFile file_;
  std::vector<OutputFile*> others_;
};

}  // namespace yoke::io
