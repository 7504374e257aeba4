// Applies the debug options, the caps and the tracking to each call.
#pragma once

#include "zones/zone.h"

namespace nz::diagnostics {

// Fills new and freed blocks with these bytes from now on; -1 is no filling. The caller then
// refreshes the interceptors.
void set_fill_bytes(int on_allocate, int on_free);

}  // namespace nz::diagnostics
