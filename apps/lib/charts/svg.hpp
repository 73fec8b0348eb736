// Draws shapes and text into an SVG document. Coordinates are pixels from the top left.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "yoke/chart.hpp"

namespace yoke::charts {

struct Rectangle {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

struct Font {
  double size = 12;
  std::string_view anchor = "start";  ///< Or "middle", or "end".
  std::string_view colour = colour::ink;
  bool bold = false;
  bool upright = false;  ///< Turned to read from bottom to top.
};

struct Stroke {
  std::string_view colour = colour::ink;
  double width = 1;
  bool dashed = false;
};

struct LegendEntry {
  std::string name;
  std::string_view colour;
};

class Svg {
 public:
  static constexpr double margin = 20;

  /// A white page, headed by the two lines.
  Svg(double width, std::string_view title, std::string_view subtitle);

  /// Draws the entries under the heading, in as many lines as they need. Returns the y below them.
  double legend(std::span<const LegendEntry> entries);
  void rect(Rectangle box, std::string_view fill);
  void line(Point from, Point to, Stroke stroke) { polyline(std::array{from, to}, stroke); }
  void polyline(std::span<const Point> points, Stroke stroke);
  void dot(Point centre, double radius, std::string_view fill);
  /// `at` is on the middle line of the letters. Whatever `words` holds stays text.
  void text(Point at, std::string_view words, Font font = {});

  [[nodiscard]] std::string document(double height) const;

 private:
  double width_;
  std::string title_;
  std::string shapes_;
};

/// About how wide `text` is drawn. It errs on the wide side, since the viewer picks the font.
double text_width(std::string_view text, double font_size = Font{}.size);

}  // namespace yoke::charts
