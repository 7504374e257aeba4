#include "support/svg.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace nanozone::command {
namespace {

// Of a monospaced font, as a fraction of its size.
constexpr double kCharacterWidth = 0.61;

// For the content of an element. No attribute holds outside text.
std::string escape(std::string_view text) {
  std::string escaped;
  for (const char byte : printable(text)) {
    switch (byte) {
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '&':
        escaped += "&amp;";
        break;
      default:
        escaped += byte;
    }
  }
  return escaped;
}

}  // namespace

Svg::Svg(std::string_view title, std::string_view subtitle) {
  text({kMargin, 30}, title, kWidth - 2 * kMargin, Style::kTitle);
  text({kMargin, 50}, subtitle, kWidth - 2 * kMargin, Style::kFaint);
}

void Svg::box(Point corner, double width, double height, std::string_view colour,
              std::string_view tooltip) {
  body_ += fmt::format(
      "<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' rx='1.5' fill='{}'{}\n", corner.x,
      corner.y, width, height, colour,
      tooltip.empty() ? "/>" : "><title>" + escape(tooltip) + "</title></rect>");
}

void Svg::line(Point from, Point to, std::string_view colour, double thickness) {
  body_ += fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}' stroke-width='{}'/>\n",
                       from.x, from.y, to.x, to.y, colour, thickness);
}

void Svg::text(Point baseline, std::string_view words, double room, Style style, Anchor anchor) {
  const int size = style == Style::kTitle ? 16 : 11;
  const auto characters = static_cast<size_t>(std::max(room, 0.0) / (size * kCharacterWidth));
  const std::string shown = shorten(printable(words), characters);
  if (shown.empty()) return;
  constexpr const char* kAnchors[] = {"", " text-anchor='middle'", " text-anchor='end'"};
  constexpr const char* kStyles[] = {"", " fill='#59636e'", " font-weight='bold'",
                                     " font-weight='bold' font-size='16'"};
  body_ += fmt::format("<text x='{:.1f}' y='{:.1f}'{}{}>{}</text>\n", baseline.x, baseline.y,
                       kAnchors[static_cast<int>(anchor)], kStyles[static_cast<int>(style)],
                       escape(shown));
}

std::string Svg::finish(double height) const {
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}'"
      " font-family='DejaVu Sans Mono,Menlo,Consolas,monospace' font-size='11' fill='#1f2328'"
      " stroke-linecap='round'>\n"
      "<style>text{{pointer-events:none}}</style>\n"
      "<rect width='100%' height='100%' fill='#fff'/>\n{2}</svg>\n",
      kWidth, height, body_);
}

}  // namespace nanozone::command
