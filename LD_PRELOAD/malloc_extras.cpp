#include "malloc_extras.h"

#include <cerrno>

#include "diagnostics/interceptor.h"
#include "diagnostics/statistics.h"
#include "pages/page_heap.h"
#include "zones/lifecycle.h"

namespace nz::extras {

// glibc's other parameters tune parts that this heap does not have. Like glibc, accept them.
int set_parameter(int parameter, int value) {
  constexpr size_t kLargestFastBlock = 160;
  ensure_started();
  if (parameter == M_MXFAST) return static_cast<size_t>(value) <= kLargestFastBlock;
  if (parameter == M_MMAP_MAX) huge_blocks_are_mapped = value != 0;
  if (parameter == M_TRIM_THRESHOLD) page_heap::set_least_allowance(static_cast<size_t>(value));
  if (parameter == M_PERTURB) {
    diagnostics::set_fill_bytes(value ? ~value & 0xff : -1, value ? value & 0xff : -1);
    refresh_interceptors(nullptr);
  }
  return 1;
}

// As in glibc, blocks that are mappings of their own are counted apart from the rest.
struct mallinfo2 summary() {
  const diagnostics::Usage usage = diagnostics::usage_of(nullptr);
  struct mallinfo2 info {};
  info.keepcost = page_heap::statistics().kept;
  info.arena = usage.held - usage.mapped + info.keepcost;
  info.ordblks = usage.free_blocks;
  info.hblks = usage.mappings;
  info.hblkhd = usage.mapped;
  info.uordblks = subtract_or_zero(usage.in_use, usage.mapped);
  info.fordblks = subtract_or_zero(info.arena, info.uordblks);
  return info;
}

struct mallinfo narrow_summary() {
  const struct mallinfo2 wide = summary();
  const auto narrow = [](size_t value) { return static_cast<int>(value); };
  return {narrow(wide.arena),    narrow(wide.ordblks), narrow(wide.smblks),  narrow(wide.hblks),
          narrow(wide.hblkhd),   narrow(wide.usmblks), narrow(wide.fsmblks), narrow(wide.uordblks),
          narrow(wide.fordblks), narrow(wide.keepcost)};
}

// In glibc's words, since programs parse them, and through stderr, since they redirect it.
void print_statistics() {
  const struct mallinfo2 info = summary();
  fprintf(stderr,
          "Arena 0:\nsystem bytes     = %10zu\nin use bytes     = %10zu\n"
          "Total (incl. mmap):\nsystem bytes     = %10zu\nin use bytes     = %10zu\n"
          "max mmap regions = %10zu\nmax mmap bytes   = %10zu\n",
          info.arena, info.uordblks, info.arena + info.hblkhd, info.uordblks + info.hblkhd,
          info.hblks, info.hblkhd);
}

int write_xml(int options, FILE* stream) {
  if (options != 0) return EINVAL;
  const struct mallinfo2 info = summary();
  const diagnostics::Usage usage = diagnostics::usage_of(nullptr);
  const size_t peak = std::max(usage.peak, info.arena);
  const auto write_totals = [&](bool with_mappings) {
    fprintf(stream, "<total type=\"fast\" count=\"0\" size=\"0\"/>\n");
    fprintf(stream, "<total type=\"rest\" count=\"%zu\" size=\"%zu\"/>\n", info.ordblks,
            info.fordblks);
    if (with_mappings) {
      fprintf(stream, "<total type=\"mmap\" count=\"%zu\" size=\"%zu\"/>\n", info.hblks,
              info.hblkhd);
    }
    fprintf(stream, "<system type=\"current\" size=\"%zu\"/>\n", info.arena);
    fprintf(stream, "<system type=\"max\" size=\"%zu\"/>\n", peak);
    fprintf(stream, "<aspace type=\"total\" size=\"%zu\"/>\n", info.arena);
  };
  fprintf(stream, "<malloc version=\"1\">\n<heap nr=\"0\">\n<sizes>\n");
  for (SizeClass size_class = 1; size_class < kClassCount; ++size_class) {
    const size_t count = usage.free_by_class[size_class];
    const size_t size = class_size(size_class);
    if (count == 0) continue;
    fprintf(stream, "  <size from=\"%zu\" to=\"%zu\" total=\"%zu\" count=\"%zu\"/>\n", size, size,
            count * size, count);
  }
  fprintf(stream, "</sizes>\n");
  write_totals(false);
  fprintf(stream, "</heap>\n");
  write_totals(true);
  fprintf(stream, "</malloc>\n");
  return 0;
}

}  // namespace nz::extras
