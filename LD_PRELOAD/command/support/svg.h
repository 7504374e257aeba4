#pragma once

#include <string>
#include <string_view>

namespace nanozone::command {

// A picture with no script and no outside reference. All text goes in escaped.
class Svg {
 public:
  static constexpr double kWidth = 960;
  static constexpr double kMargin = 20;
  static constexpr double kHeadingHeight = 68;

  enum class Style { kPlain, kFaint, kBold, kTitle };
  enum class Anchor { kStart, kMiddle, kEnd };
  struct Point {
    double x;
    double y;
  };

  Svg(std::string_view title, std::string_view subtitle);

  void box(Point corner, double width, double height, std::string_view colour,
           std::string_view tooltip = "");
  void line(Point from, Point to, std::string_view colour, double thickness = 1);
  // Shortened to fit in `room`.
  void text(Point baseline, std::string_view words, double room, Style style = Style::kPlain,
            Anchor anchor = Anchor::kStart);

  std::string finish(double height) const;

 private:
  std::string body_;
};

}  // namespace nanozone::command
