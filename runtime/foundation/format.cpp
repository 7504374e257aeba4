// Format strings. The C library prints each conversion; this finds their arguments, which it
// cannot do once there is a %@ among them.
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cwchar>
#include <variant>

#include "foundation/foundation.h"
#include "foundation/unicode.h"

namespace nanozone::objc {
namespace {

using Argument = std::variant<int, long, double, long double, void*>;

// A width or precision: a number in the format, or else the argument at `position`.
struct Amount {
  int number;
  size_t position = 0;
};

struct Conversion {
  std::string_view text_before;
  std::string_view flags;
  Amount width = {0};
  Amount precision = {-1};
  std::string_view size;
  char letter = '%';
  size_t position = 0;  // counted from 1
};

class Formatter {
 public:
  explicit Formatter(std::string_view format) : whole_(format), rest_(format) {
    while (rest_.find('%') != std::string_view::npos) conversions_.push_back(take_conversion());
  }

  std::string print(va_list list) {
    for (Argument& argument : arguments_)
      std::visit([&]<class T>(T& value) { value = va_arg(list, T); }, argument);
    std::string text;
    for (const Conversion& conversion : conversions_)
      text.append(conversion.text_before).append(print(conversion));
    return text.append(rest_);
  }

 private:
  std::string_view take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_all(std::string_view letters) {
    return take(rest_.find_first_not_of(letters));
  }
  bool take_if(char letter) { return rest_.starts_with(letter) && !take(1).empty(); }

  int take_number() {
    const std::string_view digits = take_all("0123456789");
    int number = 0;
    if (std::from_chars(digits.begin(), digits.end(), number).ec == std::errc::result_out_of_range)
      reject("a number is too large");
    return number;
  }

  // The "2$" of "%2$d", or 0.
  size_t take_position() {
    const std::string_view before = rest_;
    const size_t position = take_number();
    if (position != 0 && take_if('$')) return position;
    rest_ = before;
    return 0;
  }

  size_t expect_argument(size_t position, Argument type) {
    if (position == 0) position = ++arguments_taken_;
    if (position > whole_.size()) reject("it skips arguments");
    if (position > arguments_.size()) arguments_.resize(position, Argument(long{}));
    arguments_[position - 1] = type;
    return position;
  }

  Amount take_amount() {
    if (take_if('*')) return {0, expect_argument(take_position(), int{})};
    return {take_number()};
  }

  Conversion take_conversion() {
    Conversion conversion;
    conversion.text_before = take(rest_.find('%'));
    take(1);
    const size_t position = take_position();
    conversion.flags = take_all("-+ #0'");
    conversion.width = take_amount();
    if (take_if('.')) conversion.precision = take_amount();
    conversion.size = take_all("hlqLztj");
    if (rest_.empty()) return conversion;  // a last '%' stands for itself
    conversion.letter = take(1).front();
    if (const std::optional<Argument> type = type_of(conversion))
      conversion.position = expect_argument(position, *type);
    return conversion;
  }

  static std::optional<Argument> type_of(const Conversion& conversion) {
    const auto is_one_of = [&](std::string_view letters) {
      return letters.find(conversion.letter) != std::string_view::npos;
    };
    const std::string_view size = conversion.size;
    if (is_one_of("diouxX")) return size.empty() || size[0] == 'h' ? Argument(0) : Argument(0L);
    if (is_one_of("aAeEfFgG"))
      return size == "L" || size == "ll" || size == "q" ? Argument(0.0L) : Argument(0.0);
    if (is_one_of("cC")) return 0;
    if (is_one_of("@sSpn")) return Argument(std::in_place_type<void*>);
    return {};
  }

  template <class T>
  T argument(size_t position) const {
    const T* value = std::get_if<T>(&arguments_[position - 1]);
    if (!value) reject("it uses one argument as two types");
    return *value;
  }

  int amount(Amount given) const {
    return given.position ? argument<int>(given.position) : given.number;
  }

  template <class T>
  std::string print_value(const Conversion& conversion, std::string_view ending, T value) const {
    const std::string format =
        std::string("%").append(conversion.flags).append("*.*").append(ending);
    char* text = nullptr;
    const locale_t previous = uselocale(c_locale());
    const int size = asprintf(&text, format.c_str(), amount(conversion.width),
                              amount(conversion.precision), value);
    uselocale(previous);
    if (size < 0) reject(strerror(errno));
    std::string result(text, size);
    free(text);
    return result;
  }

  std::string print_text(const Conversion& conversion, const std::string& text) const {
    const bool as_it_is = amount(conversion.width) == 0 && amount(conversion.precision) < 0;
    return as_it_is ? text : print_value(conversion, "s", text.c_str());
  }

  std::string print(const Conversion& conversion) const {
    const size_t position = conversion.position;
    if (position == 0) return {conversion.letter};
    switch (conversion.letter) {
      case '@': {
        id description = send(static_cast<id>(argument<void*>(position)), "description"_sel);
        return print_text(conversion, description ? utf8_of(description) : "(null)");
      }
      case 'C':
        return print_text(conversion, to_utf8(std::u16string(1, argument<int>(position))));
      case 'S': {
        const auto* utf16 = static_cast<const char16_t*>(argument<void*>(position));
        return print_text(conversion, to_utf8(utf16 ? utf16 : u"(null)"));
      }
      // In the C locale, the C library refuses wide characters that are not ASCII.
      case 'c':
        if (conversion.size != "l") break;
        return print_text(conversion, to_utf8(std::wstring(1, argument<int>(position))));
      case 's': {
        if (conversion.size != "l") break;
        const auto* wide = static_cast<const wchar_t*>(argument<void*>(position));
        if (!wide) break;
        // With a precision the text need not end, and no character takes less than a byte.
        const size_t length = wcsnlen(wide, static_cast<unsigned>(amount(conversion.precision)));
        return print_text(conversion, to_utf8({wide, length}));
      }
      case 'p':
        if (!argument<void*>(position)) return print_text(conversion, "0x0");
        break;
      case 'n':
        reject("%n is not allowed");
      default:
        break;
    }
    const std::string ending = std::string(conversion.size) + conversion.letter;
    return std::visit([&](auto value) { return print_value(conversion, ending, value); },
                      arguments_[position - 1]);
  }

  [[noreturn]] void reject(const char* reason) const {
    fatal("cannot format \"%.*s\": %s", static_cast<int>(whole_.size()), whole_.data(), reason);
  }

  const std::string_view whole_;
  std::string_view rest_;
  std::vector<Conversion> conversions_;
  std::vector<Argument> arguments_;
  size_t arguments_taken_ = 0;
};

}  // namespace

std::string format_text(std::string_view format, va_list arguments) {
  return Formatter(format).print(arguments);
}

std::string format_text(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::string text = Formatter(format).print(arguments);
  va_end(arguments);
  return text;
}

}  // namespace nanozone::objc
