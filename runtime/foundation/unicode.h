#pragma once

#include <optional>
#include <string>

namespace nanozone::objc {

bool is_ascii(std::string_view text);

// Nothing if the text is not valid UTF-8.
std::optional<std::u16string> to_utf16(std::string_view utf8);

// These replace whatever is not valid with U+FFFD.
std::string to_utf8(std::u16string_view utf16);
std::string to_utf8(std::wstring_view wide);
std::string repaired(std::string_view utf8);

}  // namespace nanozone::objc
