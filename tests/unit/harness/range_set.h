#pragma once

#include <algorithm>
#include <map>

#include "os/kernel.h"

namespace whitebox {

using nz::os::Range;

// A set of addresses.
class RangeSet {
 public:
  void add(Range range) {
    remove(range);
    ends_[range.start] = range.end();
  }

  void remove(Range range) {
    auto next = ends_.lower_bound(range.end());
    while (next != ends_.begin() && std::prev(next)->second > range.start) {
      const auto [start, end] = *std::prev(next);
      ends_.erase(start);
      if (end > range.end()) next = ends_.emplace(range.end(), end).first;
      if (start < range.start) ends_[start] = range.start;
    }
  }

  size_t bytes_in(Range range) const {
    size_t bytes = 0;
    for (auto it = ends_.lower_bound(range.end());
         it != ends_.begin() && (--it)->second > range.start;) {
      bytes += std::min(it->second, range.end()) - std::max(it->first, range.start);
    }
    return bytes;
  }

  // The highest vacancy below `top`.
  uintptr_t vacancy_below(uintptr_t top, size_t bytes) const {
    for (auto it = ends_.rbegin(); it != ends_.rend() && it->second + bytes > top; ++it) {
      top = std::min(top, it->first);
    }
    return top - bytes;
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (const auto& [start, end] : ends_) visit(Range{start, end - start});
  }

 private:
  std::map<uintptr_t, uintptr_t> ends_;
};

}  // namespace whitebox
