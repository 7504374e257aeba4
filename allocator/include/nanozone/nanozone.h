/* What nanozone adds to the zone API. */
#ifndef NANOZONE_NANOZONE_H
#define NANOZONE_NANOZONE_H

#include <malloc/malloc.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum {
  NANOZONE_OWNER_NONE,   /* not the start of a live block */
  NANOZONE_OWNER_NANO,   /* the default zone's nano zone */
  NANOZONE_OWNER_HELPER, /* its helper zone */
  NANOZONE_OWNER_OTHER   /* a created or a program's own zone */
} nanozone_owner_t;

/* Safe on any pointer. */
nanozone_owner_t nanozone_owner(const void* ptr);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
