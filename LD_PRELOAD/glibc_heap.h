// Blocks of glibc's own heap, which code can reach by going round the global symbols.
#pragma once

#include "loaded_library.h"

namespace nz {

const LoadedLibrary& glibc();

// From now on free, realloc and malloc_usable_size pass such blocks to glibc.
void adopt_glibc_heap();

}  // namespace nz
