// Stands in for os/kernel.cpp. It simulates an address space inside one real reservation, with any
// page size, and aborts on a call that is misaligned or touches a mapping of somebody else's.
// All real memory comes through libc's mmap, so the sanitizers know of it and choose where it lies.
#pragma once

#include "os/kernel.h"

namespace whitebox::fake_kernel {

using nz::os::Range;

constexpr size_t kForever = SIZE_MAX / 2;

// Once in a process, before the allocator's first call. At least the real page size.
void boot(size_t page_size);

// Lets `skipped` more calls with this number succeed, then fails `count` of them.
void refuse(long number, size_t skipped = 0, size_t count = kForever);
void stop_refusing();
size_t refusals();
size_t calls(long number);

// MADV_DONTNEED reports success and does nothing, as under some emulators.
void ignore_releases();
// Makes it a mapping of somebody else's.
void occupy(Range range);

constexpr Range kEverywhere{0, SIZE_MAX};
size_t mapped_bytes(Range range = kEverywhere);
size_t huge_advised_bytes(Range range = kEverywhere);
// A page counts as resident if it is not all zeros, which no setting of the real kernel affects.
size_t resident_bytes(Range range = kEverywhere);

}  // namespace whitebox::fake_kernel
