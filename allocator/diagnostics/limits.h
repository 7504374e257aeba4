// Memory caps. They count the usable bytes of live blocks, touched or not, and nothing cached.
#pragma once

#include "zones/zone.h"

namespace nz::diagnostics {

// A null zone is the process. The caller then refreshes the interceptors.
void set_limit(Zone* zone, size_t limit, size_t in_use);
// By a cap of its own, or the process's.
bool is_capped(const Zone& zone);

// False, with nothing charged, if that would pass the zone's cap or the process's.
bool charge(Zone& zone, size_t bytes);
void refund(Zone& zone, size_t bytes);

}  // namespace nz::diagnostics
