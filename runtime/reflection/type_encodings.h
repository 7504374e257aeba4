// Reading the strings of @encode.
#pragma once

#include <string_view>

namespace nanozone::objc {

// The first type in the text, with its qualifiers. Malformed text gives as much as there is.
std::string_view first_type(std::string_view encoding);

}  // namespace nanozone::objc
