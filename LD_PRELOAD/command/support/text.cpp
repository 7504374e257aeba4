#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cwchar>
#include <cwctype>
#include <initializer_list>
#include <regex>

namespace nanozone::command {
namespace {

std::string format_scaled(double value, double step, std::initializer_list<const char*> units) {
  const char* const* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  const bool whole = value >= 99.95 || *unit == std::string_view("B");
  return fmt::format("{:.{}f} {}", value, whole ? 0 : value >= 9.995 ? 1 : 2, *unit);
}

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

}  // namespace

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string format_seconds(double seconds) {
  return format_scaled(seconds * 1e9, 1000, {"ns", "us", "ms", "s"});
}

std::string format_bytes(double bytes) {
  return format_scaled(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

std::optional<uint64_t> parse_size(std::string_view text) {
  static const std::regex pattern(R"(\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(?:i?b?)|b)?\s*)",
                                  std::regex::icase);
  std::match_results<std::string_view::const_iterator> parts;
  if (text.size() > 64 || !std::regex_match(text.begin(), text.end(), parts, pattern))
    return std::nullopt;
  const size_t unit =
      parts[2].matched
          ? std::string_view("bkmgt").find(static_cast<char>(std::tolower(*parts[2].first)))
          : 0;
  const double bytes = std::ldexp(std::stod(parts[1]), static_cast<int>(10 * unit));
  if (bytes < 1 || bytes >= 0x1p63) return std::nullopt;
  return static_cast<uint64_t>(bytes);
}

std::string printable(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  std::string result;
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t character = 0;
    const size_t length = std::mbrtowc(&character, text.data(), text.size(), &state);
    const bool decoded = length >= 1 && length <= text.size();
    result += decoded && std::iswprint(character) ? text.substr(0, length) : "?";
    text.remove_prefix(decoded ? length : 1);
  }
  uselocale(previous);
  return result;
}

size_t count_characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), starts_character);
}

std::string shorten(std::string_view text, size_t characters) {
  if (count_characters(text) <= characters) return std::string(text);
  if (characters < 3) return "";
  size_t end = 0;
  for (size_t kept = 0; kept < characters - 2 || !starts_character(text[end]); ++end) {
    kept += starts_character(text[end]);
  }
  return std::string(text.substr(0, end)) + "..";
}

std::string quote_command(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    if (!word.empty() && word.find_first_of(" \t\n\"'\\$`&|;<>()*?[]{}#~!") == std::string::npos) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char byte : word) line += byte == '\'' ? "'\\''" : std::string(1, byte);
    line += '\'';
  }
  return line;
}

void Table::add(std::vector<std::string> row) {
  for (std::string& cell : row) cell = printable(cell);
  rows_.push_back(std::move(row));
}

std::string Table::render() const {
  std::vector<size_t> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], count_characters(row[i]));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - count_characters(row[i]), ' ');
      const bool left = alignment_[std::min(i, alignment_.size() - 1)] == 'l';
      line += (left ? row[i] + padding : padding + row[i]) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace nanozone::command
