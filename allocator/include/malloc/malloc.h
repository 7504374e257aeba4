/* The zone API, source-compatible with libmalloc's zone version 10. See docs/zones.md. */
#ifndef NANOZONE_MALLOC_MALLOC_H
#define NANOZONE_MALLOC_MALLOC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* There is no Mach here: the calling process is the only task. */
typedef unsigned task_t;
typedef int kern_return_t;
typedef int boolean_t;
typedef uintptr_t vm_address_t;
typedef uintptr_t vm_size_t;
#define KERN_SUCCESS 0
#define KERN_FAILURE 5
#define mach_task_self() ((task_t)1)

typedef struct {
  vm_address_t address;
  vm_size_t size;
} vm_range_t;

typedef struct malloc_statistics_t {
  unsigned blocks_in_use;
  size_t size_in_use;
  size_t max_size_in_use;
  size_t size_allocated;
} malloc_statistics_t;

struct mstats {
  size_t bytes_total;
  size_t chunks_used;
  size_t bytes_used;
  size_t chunks_free;
  size_t bytes_free;
};

#define MALLOC_PTR_IN_USE_RANGE_TYPE 1
#define MALLOC_PTR_REGION_RANGE_TYPE 2
#define MALLOC_ADMIN_REGION_RANGE_TYPE 4
#define MALLOC_ZONE_SPECIFIC_FLAGS 0xff00

/* A null reader means this process. */
typedef kern_return_t memory_reader_t(task_t task, vm_address_t address, vm_size_t size,
                                      void** local);
typedef void vm_range_recorder_t(task_t task, void* context, unsigned type, vm_range_t* ranges,
                                 unsigned count);

typedef struct _malloc_zone_t malloc_zone_t;

typedef struct malloc_introspection_t {
  kern_return_t (*enumerator)(task_t task, void* context, unsigned type_mask,
                              vm_address_t zone_address, memory_reader_t* reader,
                              vm_range_recorder_t* recorder);
  size_t (*good_size)(malloc_zone_t* zone, size_t size);
  boolean_t (*check)(malloc_zone_t* zone);
  void (*print)(malloc_zone_t* zone, boolean_t verbose);
  void (*log)(malloc_zone_t* zone, void* address);
  void (*force_lock)(malloc_zone_t* zone);
  void (*force_unlock)(malloc_zone_t* zone);
  void (*statistics)(malloc_zone_t* zone, malloc_statistics_t* statistics);
  boolean_t (*zone_locked)(malloc_zone_t* zone);
  /* Since version 7; optional. */
  boolean_t (*enable_discharge_checking)(malloc_zone_t* zone);
  void (*disable_discharge_checking)(malloc_zone_t* zone);
  void (*discharge)(malloc_zone_t* zone, void* memory);
#ifdef __BLOCKS__
  void (*enumerate_discharged_pointers)(malloc_zone_t* zone, void (^report)(void*, void*));
#else
  void* enumerate_unavailable_without_blocks;
#endif
  /* Since version 9: called in the child of a fork. */
  void (*reinit_lock)(malloc_zone_t* zone);
} malloc_introspection_t;

struct _malloc_zone_t {
  void* reserved1;
  void* reserved2;
  /* 0 means "not mine"; this is how a block's owner is found. */
  size_t (*size)(malloc_zone_t* zone, const void* ptr);
  void* (*malloc)(malloc_zone_t* zone, size_t size);
  void* (*calloc)(malloc_zone_t* zone, size_t count, size_t size);
  void* (*valloc)(malloc_zone_t* zone, size_t size);
  void (*free)(malloc_zone_t* zone, void* ptr);
  void* (*realloc)(malloc_zone_t* zone, void* ptr, size_t size);
  void (*destroy)(malloc_zone_t* zone);
  const char* zone_name;
  /* Optional. */
  unsigned (*batch_malloc)(malloc_zone_t* zone, size_t size, void** results, unsigned wanted);
  void (*batch_free)(malloc_zone_t* zone, void** blocks, unsigned count);
  malloc_introspection_t* introspect;
  unsigned version;
  /* Optional, since versions 5, 6, 8 and 10. */
  void* (*memalign)(malloc_zone_t* zone, size_t alignment, size_t size);
  void (*free_definite_size)(malloc_zone_t* zone, void* ptr, size_t size);
  size_t (*pressure_relief)(malloc_zone_t* zone, size_t goal);
  boolean_t (*claimed_address)(malloc_zone_t* zone, void* ptr);
};

/* A stand-in that forwards to the first registered zone. */
malloc_zone_t* malloc_default_zone(void);
malloc_zone_t* malloc_create_zone(vm_size_t start_size, unsigned flags);
/* Frees every block of the zone at once. */
void malloc_destroy_zone(malloc_zone_t* zone);

void* malloc_zone_malloc(malloc_zone_t* zone, size_t size);
void* malloc_zone_calloc(malloc_zone_t* zone, size_t count, size_t size);
void* malloc_zone_valloc(malloc_zone_t* zone, size_t size);
void* malloc_zone_memalign(malloc_zone_t* zone, size_t alignment, size_t size);
/* Unlike realloc, size 0 gives a minimal block. */
void* malloc_zone_realloc(malloc_zone_t* zone, void* ptr, size_t size);
void malloc_zone_free(malloc_zone_t* zone, void* ptr);
/* As realloc, but frees `ptr` on failure. */
void* reallocf(void* ptr, size_t size);

/* Returns how many blocks it stored, which may be fewer than `wanted`. */
unsigned malloc_zone_batch_malloc(malloc_zone_t* zone, size_t size, void** results,
                                  unsigned wanted);
void malloc_zone_batch_free(malloc_zone_t* zone, void** blocks, unsigned count);

/* These four are safe on any pointer. The first two know only the start of a live block. */
malloc_zone_t* malloc_zone_from_ptr(const void* ptr);
size_t malloc_size(const void* ptr);
boolean_t malloc_claimed_address(void* ptr);
boolean_t malloc_zone_claimed_address(malloc_zone_t* zone, void* ptr);
size_t malloc_good_size(size_t size);

/* Registering appends. Unregistering moves the last zone into the gap. */
void malloc_zone_register(malloc_zone_t* zone);
void malloc_zone_unregister(malloc_zone_t* zone);
void malloc_set_zone_name(malloc_zone_t* zone, const char* name);
const char* malloc_get_zone_name(malloc_zone_t* zone);
kern_return_t malloc_get_all_zones(task_t task, memory_reader_t* reader, vm_address_t** addresses,
                                   unsigned* count);

/* A null zone is all zones, goal 0 is everything. Returns the bytes released. */
size_t malloc_zone_pressure_relief(malloc_zone_t* zone, size_t goal);

malloc_zone_t* malloc_default_purgeable_zone(void);
void malloc_make_purgeable(void* ptr);
/* Nonzero if the contents were lost meanwhile. */
int malloc_make_nonpurgeable(void* ptr);

/* A null zone is all zones. */
boolean_t malloc_zone_check(malloc_zone_t* zone);
void malloc_zone_print(malloc_zone_t* zone, boolean_t verbose);
void malloc_zone_statistics(malloc_zone_t* zone, malloc_statistics_t* statistics);
void malloc_zone_log(malloc_zone_t* zone, void* address);
void malloc_zone_print_ptr_info(void* ptr);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
struct mstats mstats(void);
#pragma GCC diagnostic pop
void malloc_printf(const char* format, ...) __attribute__((format(printf, 1, 2)));

#define MALLOC_LOG_TYPE_ALLOCATE 2
#define MALLOC_LOG_TYPE_DEALLOCATE 4
#define MALLOC_LOG_TYPE_HAS_ZONE 8
#define MALLOC_LOG_TYPE_CLEARED 64

/* When set, called for each allocation and free. Its own allocations go unlogged. */
typedef void malloc_logger_t(uint32_t type, uintptr_t arg1, uintptr_t arg2, uintptr_t arg3,
                             uintptr_t result, uint32_t frames_to_skip);
extern malloc_logger_t* malloc_logger;

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
