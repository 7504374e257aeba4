#include "diagnostics/limits.h"

namespace nz::diagnostics {
namespace {

constinit Cap process_cap;

bool charge(Cap& cap, size_t bytes) {
  const size_t limit = cap.limit;
  if (limit == 0 || bytes == 0) return true;
  size_t charged = cap.charged.load(std::memory_order_relaxed);
  do {
    if (charged + bytes > limit) return false;
  } while (!cap.charged.compare_exchange_weak(charged, charged + bytes, std::memory_order_relaxed));
  return true;
}

// A block that was being allocated just as the cap was set may never have been charged.
void refund(Cap& cap, size_t bytes) {
  if (cap.limit == 0) return;
  size_t charged = cap.charged.load(std::memory_order_relaxed);
  while (!cap.charged.compare_exchange_weak(charged, subtract_or_zero(charged, bytes),
                                            std::memory_order_relaxed)) {
  }
}

}  // namespace

void set_limit(Zone* zone, size_t limit, size_t in_use) {
  Cap& cap = zone ? zone->cap : process_cap;
  if (cap.limit == 0) cap.charged.store(in_use, std::memory_order_relaxed);
  cap.limit = limit;
}

bool is_capped(const Zone& zone) { return zone.cap.limit != 0 || process_cap.limit != 0; }

bool charge(Zone& zone, size_t bytes) {
  if (!charge(zone.cap, bytes)) return false;
  if (charge(process_cap, bytes)) return true;
  refund(zone.cap, bytes);
  return false;
}

void refund(Zone& zone, size_t bytes) {
  refund(zone.cap, bytes);
  refund(process_cap, bytes);
}

}  // namespace nz::diagnostics
