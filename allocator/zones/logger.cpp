#include "zones/logger.h"

#include <cerrno>

malloc_logger_t* malloc_logger = nullptr;

namespace nz::logger {

void call(uint32_t type, const malloc_zone_t* zone, uintptr_t second, uintptr_t third,
          const void* result) {
  // Volatile: the logger calls back in through functions that compilers take to touch no variable.
  static NZ_THREAD_LOCAL volatile bool is_logging = false;
  malloc_logger_t* logger = malloc_logger;
  if (logger == nullptr || is_logging) return;
  const int saved_errno = errno;
  is_logging = true;
  logger(type | MALLOC_LOG_TYPE_HAS_ZONE, address_of(zone), second, third, address_of(result), 0);
  is_logging = false;
  errno = saved_errno;
}

}  // namespace nz::logger
