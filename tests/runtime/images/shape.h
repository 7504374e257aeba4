#pragma once

#include <Foundation/Foundation.h>
#include <objc/runtime.h>

@protocol Drawable
@end

// Its implementation has ivars that subclasses are compiled without knowing of.
@interface Shape : NSObject <Drawable>
- (BOOL)isIntact;
- (int)sides;
@end

void record(const char* event);
const char* recorded(void);
Protocol* library_protocol(void);
SEL library_selector(void);
