// The method cache: an open-addressed table per class, read with no lock and no fence.
//
// Writers hold the runtime lock and keep to three rules.
//  - A bucket's implementation is stored before its selector, and the selector never changes.
//  - A changed method is corrected in place, by one store. No table is ever flushed.
//  - A larger table is published before its mask, and readers load the mask first. An old mask
//    with a new table can only cause a miss.
// So a table is replaced only by one of twice the size or more. Readers may still be in the old
// ones, which are kept until the class is disposed of and together are smaller than the current.
#pragma once

#include "classes/class.h"

namespace nanozone::objc {

// The bucket after the last has the selector 1, and the first bucket's address for `imp`.
struct Bucket {
  SEL selector;
  IMP imp;
};

// The cached implementation for "no such method". Only the send routines may jump to it.
extern "C" [[gnu::visibility("hidden")]] void objc_forward_from_cache();

// The cached implementation that acts as a miss. The same holds.
extern "C" [[gnu::visibility("hidden")]] void objc_miss_from_cache();

// The table of every class that has cached nothing.
extern "C" OBJC_VISIBLE Bucket _objc_empty_cache;

// Null on a miss.
IMP cached_imp(Class cls, SEL selector);

void fill_cache_locked(Class cls, SEL selector, IMP imp);
// Looks up again the selector, or with null every selector, that the class has cached.
void refresh_cache_locked(Class cls, SEL selector);
// Makes sends of the selector wait for the lock. The caller refreshes it before unlocking.
void suspend_cache_entry_locked(Class cls, SEL selector);
void free_cache_locked(Class cls);

// What a send of the selector to an instance runs, before any resolver has had its say.
IMP imp_for_cache_locked(Class cls, SEL selector);

}  // namespace nanozone::objc
