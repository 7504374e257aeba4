// The lists that the API's "copy" functions return.
#pragma once

#include <algorithm>
#include <vector>

#include "support/report.h"

namespace nanozone::objc {

// A zero-terminated copy for the caller to free, or null if there are no items.
template <class T>
T* copy_list(const std::vector<T>& items, unsigned* count) {
  if (count) *count = items.size();
  if (items.empty()) return nullptr;
  T* list = allocate<T>(items.size() * sizeof(T));
  std::copy(items.begin(), items.end(), list);
  return list;
}

}  // namespace nanozone::objc
