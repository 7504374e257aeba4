#include "foundation/unicode.h"

#include <algorithm>
#include <locale>

namespace nanozone::objc {
namespace {

constexpr char16_t kReplacement = u'\ufffd';

template <class Unit>
const auto& converter() {
  return std::use_facet<std::codecvt<Unit, char8_t, mbstate_t>>(std::locale::classic());
}

// Decodes as much as is valid, and takes that from the front of `utf8`. `room` is at least as
// long as the text.
char16_t* decode_some(std::string_view& utf8, char16_t* room) {
  mbstate_t state = {};
  const auto* start = reinterpret_cast<const char8_t*>(utf8.data());
  const char8_t* next = start;
  char16_t* end = room;
  converter<char16_t>().in(state, start, start + utf8.size(), next, room, room + utf8.size(), end);
  utf8.remove_prefix(next - start);
  return end;
}

template <class Unit>
std::string encode(std::basic_string_view<Unit> units) {
  std::string utf8(units.size() * (sizeof(Unit) == 2 ? 3 : 4), 0);
  auto* const start = reinterpret_cast<char8_t*>(utf8.data());
  char8_t* end = start;
  const auto encode_some = [&](std::basic_string_view<Unit> text) {
    mbstate_t state = {};
    const Unit* next = text.data();
    converter<Unit>().out(state, text.data(), text.data() + text.size(), next, end,
                          start + utf8.size(), end);
    return text.substr(next - text.data());
  };
  const Unit replacement = kReplacement;
  while (!(units = encode_some(units)).empty()) {
    encode_some({&replacement, 1});
    units.remove_prefix(1);
  }
  utf8.resize(end - start);
  return utf8;
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

std::optional<std::u16string> to_utf16(std::string_view utf8) {
  const std::string_view whole = utf8;
  std::u16string utf16(utf8.size(), 0);
  utf16.resize(decode_some(utf8, utf16.data()) - utf16.data());
  // The decoder lets encoded surrogates through; they do not survive the way back.
  if (!utf8.empty() || (whole.find('\xed') != whole.npos && to_utf8(utf16) != whole)) return {};
  return utf16;
}

std::string to_utf8(std::u16string_view utf16) { return encode(utf16); }

std::string to_utf8(std::wstring_view wide) {
  return encode<char32_t>(std::u32string(wide.begin(), wide.end()));
}

std::string repaired(std::string_view utf8) {
  if (is_ascii(utf8)) return std::string(utf8);
  std::u16string utf16(utf8.size(), 0);
  char16_t* end = decode_some(utf8, utf16.data());
  while (!utf8.empty()) {
    *end++ = kReplacement;
    utf8.remove_prefix(1);
    end = decode_some(utf8, end);
  }
  return encode<char16_t>({utf16.data(), end});
}

}  // namespace nanozone::objc
