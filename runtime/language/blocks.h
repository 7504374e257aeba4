// The layouts of clang's Block Implementation Specification.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nanozone::objc {

struct Block {
  enum : uint32_t {
    kOnHeap = 1 << 24,
    kHasHelpers = 1 << 25,
    kGlobal = 1 << 28,
    kReturnsInMemory = 1 << 29,  // meaningful only with kHasSignature
    kHasSignature = 1 << 30,
  };

  struct Descriptor {
    size_t reserved;
    size_t size;
    void (*copy)(Block* to, const Block* from);  // these two only with kHasHelpers
    void (*dispose)(const Block* block);
  };

  uintptr_t isa;
  uint32_t flags;
  uint32_t reserved;
  void (*invoke)();
  const Descriptor* descriptor;
};

// A __block variable.
struct Byref {
  size_t references;  // of a heap copy; the compiler leaves this word to the runtime
  Byref* forwarding;
  uint32_t flags;  // Block's kOnHeap and kHasHelpers
  uint32_t size;
  void (*move)(Byref* to, Byref* from);  // these two only with kHasHelpers
  void (*dispose)(Byref* variable);
};

}  // namespace nanozone::objc
