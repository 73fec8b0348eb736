// Draws shapes and text into an SVG document. Coordinates are pixels from the top left.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

namespace yoke::study {

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

namespace colour {
inline constexpr std::string_view ink = "#1f2933", muted = "#616e7c", grid = "#e4e7eb";
// These stay apart under the common kinds of colour blindness.
inline constexpr std::string_view blue = "#0072b2", green = "#009e73", red = "#d55e00",
                                  pink = "#cc79a7", orange = "#e69f00", sky = "#56b4e9",
                                  slate = "#3e4c59", grey = "#9aa5b1";
inline constexpr std::array series{blue, green, red, pink, orange, sky, slate, grey};
}  // namespace colour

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
  void rect(Box box, std::string_view fill);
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

}  // namespace yoke::study
