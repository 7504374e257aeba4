// What the C++ code needs to know about x86-64.
#pragma once

#include <cpuid.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>

namespace nanozone::objc {

// Lays out the hot paths without a taken branch, which costs as much as several instructions.
[[gnu::always_inline]] inline bool usually(bool condition) {
  return __builtin_expect(condition, 1);
}

inline void spin_pause() { __builtin_ia32_pause(); }

inline bool has_xsave() {
  unsigned eax, ebx, ecx, edx;
  __cpuid(1, eax, ebx, ecx, edx);
  return ecx & bit_OSXSAVE;
}

// The isa word:  63..56 count | 55..53 flags | 52..47 magic | 46..3 class | 2..1 flags | 0 packed
namespace isa {
constexpr uintptr_t kPacked = 1;
constexpr uintptr_t kHasAssociations = 1 << 1;
constexpr uintptr_t kHasDestructors = 1 << 2;
constexpr uintptr_t kClassMask = 0x0000'7fff'ffff'fff8;
constexpr uintptr_t kMagicMask = uintptr_t{0x3f} << 47 | kPacked;
constexpr uintptr_t kMagic = uintptr_t{0x3b} << 47 | kPacked;
constexpr uintptr_t kWeaklyReferenced = uintptr_t{1} << 53;
constexpr uintptr_t kDeallocating = uintptr_t{1} << 54;
constexpr uintptr_t kHasSideCount = uintptr_t{1} << 55;
constexpr int kCountShift = 56;  // counts the references beyond the first
constexpr uintptr_t kCountOne = uintptr_t{1} << kCountShift;
constexpr uintptr_t kCountMax = 255;
}  // namespace isa

// If all that the code at `callee_return` does is to pass the result to a function, returns where
// that call returns to; else null.
inline const void* return_of_next_call(const void* callee_return) {
  const auto* code = static_cast<const uint8_t*>(callee_return);
  // Reads a byte only once those before it have shown that it belongs to an instruction.
  const auto skip = [&](std::initializer_list<uint8_t> opcode, size_t operand_size = 0) {
    const uint8_t* next = code;
    for (const uint8_t byte : opcode)
      if (*next++ != byte) return false;
    code = next + operand_size;
    return true;
  };
  // Unoptimized code with a cleanup jumps to the next instruction, and may go through the frame.
  const bool stored = skip({0x48, 0x89, 0x45}, 1) || skip({0x48, 0x89, 0x85}, 4);
  if (!skip({0xeb, 0})) skip({0xe9, 0, 0, 0, 0});
  const bool passes_result = stored ? skip({0x48, 0x8b, 0x7d}, 1) || skip({0x48, 0x8b, 0xbd}, 4)
                                    : skip({0x48, 0x89, 0xc7});
  if (!passes_result) return nullptr;
  if (skip({0xe8}, 4) || skip({0xff, 0x15}, 4)) return code;
  skip({0x41});  // with -fno-plt, a loop may call through a register
  return skip({0xff}) && (*code & 0xf8) == 0xd0 ? code + 1 : nullptr;
}

// The usual case of the above, without reading code: `mov %rax,%rdi` is 3 bytes, and a call 2 to 6.
inline bool is_adjacent_call(const void* callee_return, const void* next_return) {
  const uintptr_t distance =
      reinterpret_cast<uintptr_t>(next_return) - reinterpret_cast<uintptr_t>(callee_return);
  return distance >= 3 + 2 && distance <= 3 + 6;
}

// A stub that jumps to a target with a value in r10, both read from `distance` bytes after it.
struct StubData {
  void* value;
  void (*target)();
};

inline void write_stub(void* stub, int32_t distance) {
  static_assert(sizeof(StubData) == 16);
  uint8_t code[16] = {0x4c, 0x8b, 0x15, 0, 0, 0, 0,  // mov value(%rip),%r10
                      0xff, 0x25, 0,    0, 0, 0,     // jmp *target(%rip)
                      0xcc, 0xcc, 0xcc};
  const int32_t to_value = distance - 7;
  const int32_t to_target = distance + 8 - 13;
  memcpy(code + 3, &to_value, 4);
  memcpy(code + 9, &to_target, 4);
  memcpy(stub, code, sizeof code);
}

}  // namespace nanozone::objc
