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

/* Sizes are in bytes. The figures are exact while other threads are quiet. */
typedef struct {
  size_t blocks;   /* live */
  size_t in_use;   /* the usable sizes of live blocks */
  size_t cached;   /* freed blocks, and for the process freed pages, that are kept for reuse */
  size_t resident; /* as the kernel counts it, without the allocator's records */
  size_t released; /* given back to the kernel but still mapped; 0 for a single zone */
  size_t peak;     /* an upper bound on the most that has been in use */
} nanozone_statistics_t;

/* A null zone is the whole process. */
void nanozone_statistics(malloc_zone_t* zone, nanozone_statistics_t* statistics);

typedef enum { NANOZONE_TEXT, NANOZONE_JSON } nanozone_format_t;

/* The same figures by zone and size class. Returns 0, or -1 with errno set. */
int nanozone_write_statistics(int descriptor, nanozone_format_t format);

/* Caps the bytes in use of a zone, or of the process if `zone` is null; 0 lifts the cap.
 * Returns 0, or -1 with errno EINVAL for a zone that the program implements itself. */
int nanozone_set_limit(malloc_zone_t* zone, size_t bytes);

/* Writes this process's MallocProfile file now. Returns 0, or -1 with errno set: ENOTSUP if the
 * profiler is off. */
int nanozone_write_profile(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
