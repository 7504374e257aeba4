#pragma once

#include <algorithm>
#include <cstring>

#include "pages/metadata.h"

namespace nz {

// A growable array of plain values in metadata, so that looking at the heap does not change it.
template <typename T>
class ScratchArray {
 public:
  ScratchArray() = default;
  ScratchArray(const ScratchArray&) = delete;
  ~ScratchArray() { release(); }

  // Out of memory drops the value, and is remembered.
  void push_back(const T& value) {
    if (size_ == capacity_ && !reserve(std::max<size_t>(2 * capacity_, 64))) return;
    values_[size_++] = value;
  }
  T pop_back() { return values_[--size_]; }

  bool reserve(size_t capacity) {
    if (capacity <= capacity_) return true;
    auto* larger = static_cast<T*>(metadata::allocate(capacity * sizeof(T)));
    complete_ &= larger != nullptr;
    if (larger == nullptr) return false;
    std::copy(begin(), end(), larger);
    release();
    values_ = larger;
    capacity_ = capacity;
    return true;
  }

  bool is_complete() const { return complete_; }
  bool empty() const { return size_ == 0; }
  size_t size() const { return size_; }
  T* begin() const { return values_; }
  T* end() const { return values_ + size_; }

 private:
  void release() {
    if (values_ != nullptr) metadata::free(values_, capacity_ * sizeof(T));
  }

  T* values_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
  bool complete_ = true;
};

}  // namespace nz
