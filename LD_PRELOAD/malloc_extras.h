// glibc's tuning and reporting calls, in terms of this heap.
#pragma once

#include <malloc.h>

namespace nz::extras {

int set_parameter(int parameter, int value);
struct mallinfo2 summary();
struct mallinfo narrow_summary();
void print_statistics();
int write_xml(int options, FILE* stream);

}  // namespace nz::extras
