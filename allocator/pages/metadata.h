// Memory for the allocator's own records, apart from the program's data.
//
// Records of up to kLargestRecord bytes are never unmapped, so a query that races with their reuse
// may read nonsense but cannot fault.
#pragma once

#include <new>

#include "pages/geometry.h"
#include "support/list.h"
#include "support/lock.h"

namespace nz::metadata {

constexpr size_t kLargestRecord = 8 * KiB;

// Records of one size, for an owner that has a lock of its own.
class Pool {
 public:
  void* allocate(size_t record_size);
  void free(void* record);
  static Pool& of(void* record);

 private:
  struct Sheet;
  List<Sheet> with_room_;
};

// Not cleared; aligned to a cache line. Null when memory has run out.
void* allocate(size_t bytes);
void free(void* record, size_t bytes);

template <typename T, typename... Arguments>
T* create(Arguments&&... arguments) {
  void* record = allocate(sizeof(T));
  return record ? new (record) T(arguments...) : nullptr;
}

template <typename T>
void destroy(T* record) {
  free(record, sizeof(T));
}

// Known only while the leak report is on, which must not take these records for roots.
bool contains(uintptr_t address);
void for_each_lock(LockAction action);

}  // namespace nz::metadata
