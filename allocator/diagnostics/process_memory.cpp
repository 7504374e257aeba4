#include "diagnostics/process_memory.h"

#include <fcntl.h>

#include <cstdio>

#include "os/memory.h"
#include "os/process.h"

namespace nz::diagnostics {
namespace {

// The bits of an entry in /proc/PID/pagemap.
constexpr uint64_t kPresent = uint64_t{1} << 63;
constexpr uint64_t kSwapped = uint64_t{1} << 62;
constexpr uint64_t kFilePage = uint64_t{1} << 61;

}  // namespace

ProcessMemory::ProcessMemory()
    : memory_(os::open_file("/proc/thread-self/mem", O_RDONLY)),
      pagemap_(os::open_file("/proc/thread-self/pagemap", O_RDONLY)),
      page_(static_cast<uintptr_t*>(metadata::allocate(2 * kPageSize))) {
  list_mappings();
}

ProcessMemory::~ProcessMemory() {
  os::close_file(memory_);
  os::close_file(pagemap_);
  if (page_ != nullptr) metadata::free(page_, 2 * kPageSize);
}

void ProcessMemory::list_mappings() {
  const int maps = os::open_file("/proc/thread-self/maps", O_RDONLY);
  ScratchArray<char> text;
  char piece[512];
  for (long count = 0; (count = os::read_some(maps, piece, sizeof piece)) > 0;) {
    for (const char c : std::span(piece, count)) text.push_back(c == '\n' ? '\0' : c);
  }
  os::close_file(maps);
  if (!text.is_complete()) return;
  uintptr_t guard_end = 0;
  for (const char* line = text.begin(); line < text.end(); line += strlen(line) + 1) {
    uintptr_t start = 0;
    uintptr_t end = 0;
    uint64_t inode = 0;
    char access[5] = {};
    int path = 0;
    if (sscanf(line, "%lx-%lx %4s %*x %*s %lu %n", &start, &end, access, &inode, &path) != 4)
      continue;
    const bool is_device = strncmp(line + path, "/dev/", 5) == 0 &&
                           strstr(line + path, "zero") == nullptr &&
                           strstr(line + path, "shm/") == nullptr;
    const bool is_kernels = strncmp(line + path, "[v", 2) == 0;
    // A private mapping may have been written to before it was made read-only.
    if (access[0] == 'r' && (access[1] == 'w' || access[3] == 'p') && !is_device && !is_kernels) {
      mappings_.push_back({{start, end - start},
                           access[3] == 's',
                           guard_end == start || strcmp(line + path, "[stack]") == 0});
    }
    if (access[0] == '-' && inode == 0) guard_end = end;
  }
}

bool ProcessMemory::was_written(uintptr_t address, bool shared) {
  uint64_t* entries = page_ + kPageSize / sizeof *page_;
  const size_t entry = address / os::page_size();
  if (first_entry_ != align_down(entry, kEntriesPerRead)) {
    first_entry_ = align_down(entry, kEntriesPerRead);
    std::fill_n(entries, kEntriesPerRead, kPresent);
    os::read_at(pagemap_, entries, kPageSize, first_entry_ * sizeof *entries);
  }
  const uint64_t flags = entries[entry - first_entry_];
  const bool in_use = (flags & (kPresent | kSwapped)) != 0;
  if (!shared) return in_use && (flags & kFilePage) == 0;
  // After a fork, shared pages are in memory but not yet in the page table.
  return in_use || os::resident_bytes({entry * os::page_size(), os::page_size()}) != 0;
}

ProcessMemory::Words ProcessMemory::read_words(uintptr_t address, size_t bytes) {
  const long count = os::read_at(memory_, page_, bytes, address);
  return {page_, count > 0 ? count / sizeof *page_ : 0};
}

}  // namespace nz::diagnostics
