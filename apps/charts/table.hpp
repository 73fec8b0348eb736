// Aligned text tables, and the numbers that go in them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace yoke::study {

enum class Align : std::uint8_t { left, right };

class Table {
 public:
  struct Column {
    std::string title;
    Align align = Align::right;
  };

  explicit Table(std::vector<Column> columns);

  /// Throws InvalidArgument unless there is a cell for each column.
  void add(std::vector<std::string> cells);
  [[nodiscard]] std::string text() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

/// Three significant figures, in a unit that suits them: "31.2 ms", "850 us".
std::string time_text(double seconds);
/// "64.0 GB/s".
std::string rate_text(double bytes_per_second);
/// "27.3%". Only exactly none reads as 0%, and only exactly all as 100%.
std::string percent_text(double share);

/// Throws InvalidArgument if there are no values.
double median(std::vector<double> values);

}  // namespace yoke::study
