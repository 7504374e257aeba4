// What classes and protocols share in handling properties.
#pragma once

#include "classes/metadata.h"

namespace nanozone::objc {

objc_property_t find_property(property_list_t* list, const char* name);

// An attribute string such as `T@"NSString",C,V_name`, for the caller to free.
char* join_attributes(const objc_property_attribute_t* attributes, unsigned count);

}  // namespace nanozone::objc
