#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "harness/contents.h"
#include "harness/isolation.h"
#include "os/memory.h"
#include "os/process.h"
#include "support/basics.h"

namespace whitebox {
namespace {

using namespace nz;
using os::Range;

Range filled_mapping(size_t bytes) {
  const Range range{os::map(bytes), bytes};
  REQUIRE(range.start != 0);
  memset(pointer_to(range.start), 7, bytes);
  return range;
}

ISOLATED_CASE("an aligned mapping leaves no slack mapped", "[os]") {
  size_t total = 0;
  for (size_t alignment = os::page_size(); alignment <= 64 * MiB; alignment *= 2) {
    const size_t bytes = 3 * os::page_size();
    const uintptr_t start = os::map(bytes, alignment);
    REQUIRE(start != 0);
    REQUIRE(start % alignment == 0);
    REQUIRE(fake_kernel::mapped_bytes({start, bytes}) == bytes);
    REQUIRE(fake_kernel::mapped_bytes() == (total += bytes));
  }
}

ISOLATED_CASE("a size that overflows with its alignment is refused", "[os]") {
  REQUIRE(os::map(-os::page_size(), MiB) == 0);
  REQUIRE(fake_kernel::mapped_bytes() == 0);
}

ISOLATED_CASE("mapping at an address never replaces what is there", "[os]") {
  const Range first{os::quiet_addresses().start, MiB};
  REQUIRE(os::map_at(first) == os::Placement::kMapped);
  const Contents contents{pointer_to(first.start), first.bytes};
  contents.write();
  REQUIRE(os::map_at({first.start + MiB / 2, MiB}) == os::Placement::kOccupied);
  REQUIRE(contents.is_intact());
  REQUIRE(fake_kernel::mapped_bytes() == MiB);
  fake_kernel::refuse(SYS_mmap);
  REQUIRE(os::map_at({first.end(), MiB}) == os::Placement::kNoMemory);
}

ISOLATED_CASE("remapping keeps the contents, whether it succeeds or not", "[os]") {
  const Contents contents{pointer_to(os::map(MiB)), MiB};
  contents.write();
  fake_kernel::refuse(SYS_mremap, 0, 1);
  REQUIRE(os::remap({address_of(contents.block), MiB}, 4 * MiB) == 0);
  REQUIRE(contents.is_intact());
  const uintptr_t moved = os::remap({address_of(contents.block), MiB}, 4 * MiB);
  REQUIRE(contents.is_intact(pointer_to(moved), MiB));
  REQUIRE(fake_kernel::mapped_bytes() == 4 * MiB);
}

ISOLATED_CASE("a release says that pages are zero only if they are", "[os]") {
  const Range range = filled_mapping(MiB);
  in_child([&] {
    fake_kernel::ignore_releases();
    REQUIRE_FALSE(os::release(range));
    // Pages that happen to be zero prove nothing.
    REQUIRE_FALSE(os::release({os::map(MiB), MiB}));
    REQUIRE_FALSE(os::release(range));
  });
  // Before the probe has succeeded, and after.
  for (int round = 0; round < 2; ++round) {
    fake_kernel::refuse(SYS_madvise, 0, 1);
    REQUIRE_FALSE(os::release(range));
    REQUIRE(os::release(range));
    REQUIRE(fake_kernel::resident_bytes(range) == 0);
  }
}

ISOLATED_CASE("resident pages are counted beyond one call's worth", "[os]") {
  const size_t page = os::page_size();
  const Range range{os::map(700 * page), 700 * page};
  for (const size_t index : {0, 511, 512, 699}) *pointer_to<char>(range.start + index * page) = 1;
  REQUIRE(os::resident_bytes(range) == 4 * page);
}

ISOLATED_CASE("a peek tells a zero word from any other", "[os]") {
  const uintptr_t page = os::map(os::page_size());
  *pointer_to<char>(page + 7) = 1;
  REQUIRE(os::peek(page) == os::Word::kZero);
  REQUIRE(os::peek(page + 4) == os::Word::kNonzero);
}

ISOLATED_CASE("a forbidden or unmapped page is known to be unreadable", "[os]") {
  const Range range = filled_mapping(2 * os::page_size());
  REQUIRE(os::forbid_access({range.start, os::page_size()}));
  REQUIRE_FALSE(os::is_readable(range.start + 1));
  REQUIRE(os::is_readable(range.end() - 1));
  REQUIRE(os::unmap(range));
  REQUIRE_FALSE(os::is_readable(range.end() - 1));
}

ISOLATED_CASE("randomness and the processor count have fallbacks", "[os]") {
  REQUIRE(os::processor_count() == 2);
  const uint64_t word = os::random_word();
  REQUIRE(os::random_word() != word);
  fake_kernel::refuse(SYS_getrandom);
  fake_kernel::refuse(SYS_sched_getaffinity);
  REQUIRE(os::random_word() != 0);
  REQUIRE(os::processor_count() != 0);
}

TEST_CASE("files report errors by value and are closed on exec", "[os]") {
  REQUIRE(os::open_file("/dev/null/absent", O_RDONLY) == -ENOTDIR);
  const int full = os::open_file("/dev/full", O_WRONLY);
  REQUIRE(os::write_all(full, "x", 1) == ENOSPC);
  for (const int descriptor : {os::duplicate_file(full), full}) {
    REQUIRE(fcntl(descriptor, F_GETFD) == FD_CLOEXEC);
    os::close_file(descriptor);
  }
  char byte = 0;
  REQUIRE(os::read_some(full, &byte, 1) == -EBADF);
}

}  // namespace
}  // namespace whitebox
