#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nanozone::command {

// The pieces between any of `separators`, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);

// Three significant digits and a unit: "1.50 ms", "12.3 MiB".
std::string format_seconds(double seconds);
std::string format_bytes(double bytes);

// "512M", "2 GiB", "1.5g", "4096": units are powers of 1024. Nothing unless it is 1 byte or more.
std::optional<uint64_t> parse_size(std::string_view text);

// Valid UTF-8 without control characters: whatever is not becomes '?'.
std::string printable(std::string_view text);
// These two take printable text.
size_t count_characters(std::string_view text);
std::string shorten(std::string_view text, size_t characters);

// The words as one would type them into a shell.
std::string quote_command(const std::vector<std::string>& words);

class Table {
 public:
  // One letter a column, 'l' or 'r'. Columns past the last letter follow it.
  explicit Table(std::string alignment) : alignment_(std::move(alignment)) {}
  void add(std::vector<std::string> row);
  std::string render() const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace nanozone::command
