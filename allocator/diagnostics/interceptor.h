// Applies the debug options, the caps and the tracking to each call.
#pragma once

#include "zones/zone.h"

namespace nz::diagnostics {

// Sees every call.
extern const Interceptor kWatchful;

// The cheapest interceptor that the options allow; null if they need none.
const Interceptor* interceptor_for_options();

// Fills new and freed blocks with these bytes from now on; -1 is no filling.
void set_fill_bytes(int on_allocate, int on_free);

}  // namespace nz::diagnostics
