// A misuse report allocates nothing, since the heap may be damaged by then.
#include <sys/syscall.h>

#include "harness/seccomp.h"
#include "support.h"

using namespace blackbox;

namespace {

// The logger sees what libc allocates on the report's behalf, and the filter what the library maps.
void* expect_quiet_fault_at(void* block) {
  expect_fault_at(block);
  forbid_system_call(SYS_mmap);
  malloc_logger = [](uint32_t type, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uint32_t) {
    CHECK((type & MALLOC_LOG_TYPE_ALLOCATE) == 0);
  };
  return opaque(block);
}

char* freed_block() {
  auto* block = static_cast<char*>(malloc(48));
  free(opaque(block));
  return block;
}

char* inside_a_block() { return opaque(static_cast<char*>(malloc(48))) + 16; }

void free_wrongly(void* block) { free(expect_quiet_fault_at(block)); }

void realloc_wrongly(void* block) { free(realloc(expect_quiet_fault_at(block), 100)); }

void write_after_free() {
  char* block = freed_block();
  *opaque(block) ^= 1;
  expect_quiet_fault_at(block);
  free(opaque(malloc(48)));
}

const Cases kMisuse(
    "misuse",
    {
        {"double-free", [] { free_wrongly(freed_block()); }, {"double free"}},
        {"invalid-free", [] { free_wrongly(inside_a_block()); }, {"invalid free"}},
        {"realloc-of-freed", [] { realloc_wrongly(freed_block()); }, {"realloc of a freed block"}},
        {"invalid-realloc", [] { realloc_wrongly(inside_a_block()); }, {"invalid realloc"}},
        {"write-after-free", write_after_free, {"write after free"}},
    });

}  // namespace
