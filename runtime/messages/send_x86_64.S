// The message-send routines. They jump to a method with the caller's arguments untouched, so the
// fast paths use only r10 and r11. classes/cache.h has the rules that let them run without a lock.
//
// On a jump to a cached implementation, the zero flag is clear for a _stret send and set for any
// other. That tells the two _from_cache routines which registers hold the receiver and the
// selector. The class is still in r10.

#define SUPERCLASS 8
#define BUCKETS 16
#define CACHE_MASK 24
#define BUCKET_IMP 8
#define BUCKET_SIZE 16

// XSAVE's components for xmm0-15 and the upper parts of ymm and zmm0-15, and the room they take.
#define VECTOR_STATE 0x46
#define VECTOR_AREA 1664
#define XSAVE_HEADER 512

.macro FUNCTION name, alignment=16
  .globl \name
  .type \name, @function
  .balign \alignment
\name:
  .cfi_startproc
.endm

.macro END name
  .cfi_endproc
  .size \name, . - \name
.endm

// Makes a frame and saves all that may carry arguments. Vector registers are saved whole, since
// the code about to run may use vzeroupper.
.macro SAVE_ARGUMENTS
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\register
  .endr
  sub $VECTOR_AREA, %rsp
  and $-64, %rsp
  cmpb $0, objc_has_xsave(%rip)
  jne 1f
  fxsave (%rsp)
  jmp 2f
1:
  xor %edx, %edx
  .irp offset, 0, 8, 16, 24, 32, 40, 48, 56
  mov %rdx, XSAVE_HEADER + \offset(%rsp)
  .endr
  mov $VECTOR_STATE, %eax
  xsave (%rsp)
2:
.endm

#define SAVED_RDI -8(%rbp)
#define SAVED_RSI -16(%rbp)
#define SAVED_RDX -24(%rbp)

.macro RESTORE_ARGUMENTS
  cmpb $0, objc_has_xsave(%rip)
  jne 1f
  fxrstor (%rsp)
  jmp 2f
1:
  xor %edx, %edx
  mov $VECTOR_STATE, %eax
  xrstor (%rsp)
2:
  lea -56(%rbp), %rsp
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi, rbp
  pop %\register
  .endr
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
.endm

// Loads the receiver and the selector as the first two arguments of a call.
.macro LOAD_MESSAGE stret
  .if \stret
  mov SAVED_RSI, %rdi
  mov SAVED_RDX, %rsi
  .endif
.endm

.macro JUMP_TO_BUCKET stret
  .if \stret
  test %r11, %r11
  .endif
  jmp *BUCKET_IMP(%r11)
.endm

// Finishes a send, given the class in r10.
.macro DISPATCH selector, selector32, stret
#ifdef OBJC_SEND_THROUGH_CXX
  // ThreadSanitizer cannot see assembly, so its build reads the cache with the same search in C++.
  jmp .Lmiss\stret
#endif
  mov \selector32, %r11d
  and CACHE_MASK(%r10), %r11d
  shl $4, %r11
  add BUCKETS(%r10), %r11
  cmp (%r11), \selector
  jne 1f
  JUMP_TO_BUCKET \stret
1:
  cmpq $1, (%r11)  // if a writer has just put our selector here, we pass it and miss later
  jbe 3f
  add $BUCKET_SIZE, %r11
2:
  cmp (%r11), \selector
  jne 1b
  JUMP_TO_BUCKET \stret
3:
  jb .Lmiss\stret
  mov BUCKET_IMP(%r11), %r11  // the end marker leads back to the first bucket
  jmp 2b
.endm

// `x87_zeros` is how many values a message to nil must leave on the x87 stack.
.macro SEND name, receiver, selector, selector32, stret=0, x87_zeros=0
FUNCTION \name, 64
  test \receiver, \receiver
  jle 5f
  movabs $0x00007ffffffffff8, %r10
  and (\receiver), %r10
4:
  DISPATCH \selector, \selector32, \stret
5:
  je 6f
  mov \receiver, %r11
  shr $60, %r11
  lea objc_tagged_classes - 8 * 8(%rip), %r10
  mov (%r10, %r11, 8), %r10
  jmp 4b
6:
  .if \stret
  mov %rdi, %rax
  .else
  xor %eax, %eax
  xor %edx, %edx
  xorps %xmm0, %xmm0
  xorps %xmm1, %xmm1
  .rept \x87_zeros
  fldz
  .endr
  .endif
  ret
END \name
.endm

// The "2" forms, which clang calls, are given the current class rather than its superclass.
.macro SEND_SUPER name, receiver, selector, selector32, stret, from_current_class
FUNCTION \name, 64
  mov 8(\receiver), %r10
  mov (\receiver), \receiver
  .if \from_current_class
  mov SUPERCLASS(%r10), %r10
  .endif
  DISPATCH \selector, \selector32, \stret
END \name
.endm

.macro MISS name, stret
FUNCTION \name
  .hidden \name
.Lmiss\stret:
  SAVE_ARGUMENTS
  LOAD_MESSAGE \stret
  mov %r10, %rdx
  call objc_look_up_for_send
  mov %rax, %r11
  RESTORE_ARGUMENTS
  .if \stret
  test %r11, %r11
  .else
  cmp %r11, %r11
  .endif
  jmp *%r11
END \name
.endm

.macro FORWARD name, saved_receiver, stret
FUNCTION \name
.Lforward\stret:
  SAVE_ARGUMENTS
  LOAD_MESSAGE \stret
  mov $\stret, %edx
  call objc_redirect_message
  mov %rax, \saved_receiver
  mov %rdx, %r11
  RESTORE_ARGUMENTS
  jmp *%r11
END \name
.endm

// The Method is where the selector belongs.
.macro INVOKE name, saved_method, stret
FUNCTION \name
  SAVE_ARGUMENTS
  mov \saved_method, %rdi
  call objc_unpack_method
  mov %rax, \saved_method
  mov %rdx, %r11
  RESTORE_ARGUMENTS
  jmp *%r11
END \name
.endm

  .text

SEND objc_msgSend, %rdi, %rsi, %esi
SEND objc_msgSend_fpret, %rdi, %rsi, %esi, 0, 1
SEND objc_msgSend_fp2ret, %rdi, %rsi, %esi, 0, 2
SEND objc_msgSend_stret, %rsi, %rdx, %edx, 1

SEND_SUPER objc_msgSendSuper, %rdi, %rsi, %esi, 0, 0
SEND_SUPER objc_msgSendSuper2, %rdi, %rsi, %esi, 0, 1
SEND_SUPER objc_msgSendSuper_stret, %rsi, %rdx, %edx, 1, 0
SEND_SUPER objc_msgSendSuper2_stret, %rsi, %rdx, %edx, 1, 1

MISS objc_send_uncached, 0
MISS objc_send_uncached_stret, 1

FORWARD _objc_msgForward, SAVED_RDI, 0
FORWARD _objc_msgForward_stret, SAVED_RSI, 1

FUNCTION objc_forward_from_cache
  .hidden objc_forward_from_cache
  je .Lforward0
  jmp .Lforward1
END objc_forward_from_cache

FUNCTION objc_miss_from_cache
  .hidden objc_miss_from_cache
  je .Lmiss0
  jmp .Lmiss1
END objc_miss_from_cache

INVOKE method_invoke, SAVED_RSI, 0
INVOKE method_invoke_stret, SAVED_RDX, 1

// Reached from imp_implementationWithBlock's stubs, with the block in r10. They turn
// (self, _cmd, ...) into (block, self, ...).
FUNCTION objc_call_block
  .hidden objc_call_block
  mov %rdi, %rsi
  mov %r10, %rdi
  jmp *16(%r10)
END objc_call_block

FUNCTION objc_call_block_stret
  .hidden objc_call_block_stret
  mov %rsi, %rdx
  mov %r10, %rsi
  jmp *16(%r10)
END objc_call_block_stret

  .section .note.GNU-stack, "", @progbits
