#include "reflection/type_encodings.h"

#include <objc/runtime.h>

#include <algorithm>
#include <cstring>

#include "support/report.h"

namespace nanozone::objc {
namespace {

constexpr std::string_view kDigits = "0123456789";

size_t skip_all(std::string_view text, size_t start, std::string_view letters) {
  return std::min(text.find_first_not_of(letters, start), text.size());
}

// The end of what begins with the bracket at `start`. Only its own kind is counted, since C++
// names may hold others unpaired.
size_t skip_brackets(std::string_view text, size_t start, char close) {
  size_t end = start + 1;
  for (size_t depth = 1; depth != 0 && end < text.size(); ++end) {
    if (text[end] == close) {
      --depth;
    } else if (text[end] == text[start]) {
      ++depth;
    }
  }
  return end;
}

// Takes a type and the frame offset after it from the front of a method's encoding.
std::string_view take_type(std::string_view& encoding) {
  const std::string_view type = first_type(encoding);
  encoding.remove_prefix(skip_all(encoding, skip_all(encoding, type.size(), "+-"), kDigits));
  return type;
}

std::string_view types_of(Method method) {
  const char* types = method_getTypeEncoding(method);
  return types ? types : "";
}

// Empty if there is no such argument.
std::string_view argument_type(Method method, unsigned index) {
  std::string_view encoding = types_of(method);
  for (size_t skipped = 0; skipped <= index && !encoding.empty(); ++skipped) take_type(encoding);
  return first_type(encoding);
}

// As strncpy: padded with zeroes, and not terminated if the type fills the buffer.
void fill_buffer(std::string_view type, char* buffer, size_t size) {
  if (!buffer) return;
  memset(buffer, 0, size);
  type.copy(buffer, size);
}

}  // namespace

std::string_view first_type(std::string_view encoding) {
  const size_t start = skip_all(encoding, 0, "rnNoORVAj^");  // qualifiers, and pointers to the rest
  const std::string_view rest = encoding.substr(start);
  size_t end = start + 1;
  if (rest.starts_with("@?<")) {
    end = skip_brackets(encoding, start + 2, '>');
  } else if (rest.starts_with("@?")) {
    end = start + 2;
  } else if (rest.starts_with("@\"")) {
    end = skip_brackets(encoding, start + 1, '"');
  } else if (rest.starts_with('b')) {
    end = skip_all(encoding, end, kDigits);
  } else if (const size_t kind = std::string_view("{([").find(rest.substr(0, 1)); kind < 3) {
    end = skip_brackets(encoding, start, "})]"[kind]);
  }
  return encoding.substr(0, end);
}

}  // namespace nanozone::objc

using namespace nanozone::objc;

unsigned method_getNumberOfArguments(Method method) {
  std::string_view encoding = types_of(method);
  unsigned count = 0;
  for (take_type(encoding); !encoding.empty(); take_type(encoding)) ++count;
  return count;
}

char* method_copyReturnType(Method method) {
  return method ? copy_string(first_type(types_of(method))) : nullptr;
}

char* method_copyArgumentType(Method method, unsigned index) {
  const std::string_view type = argument_type(method, index);
  return type.empty() ? nullptr : copy_string(type);
}

void method_getReturnType(Method method, char* buffer, size_t size) {
  fill_buffer(first_type(types_of(method)), buffer, size);
}

void method_getArgumentType(Method method, unsigned index, char* buffer, size_t size) {
  fill_buffer(argument_type(method, index), buffer, size);
}
