// Code built without ARC, for the ARC tests to mix with.
#pragma once

#include <Foundation/Foundation.h>

// Overrides the reference-counting methods, and counts the calls.
@interface Counting : NSObject
@property int retains, releases, autoreleases, weakLoads;
@property BOOL refusesWeakLoads;
@end

// Calls `make` and drops its result unclaimed, then calls `then`.
void call_without_arc(id (*make)(void), void (^then)(void));
id autoreleased_without_arc(Class cls);
