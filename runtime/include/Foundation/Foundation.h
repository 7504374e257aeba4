/* All the Foundation there is: immutable strings, numbers and data, and NSLog. */
#ifndef FOUNDATION_FOUNDATION_H
#define FOUNDATION_FOUNDATION_H

#include <Block.h>
#include <assert.h>
#include <float.h>
#include <math.h>
#include <objc/NSObject.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct _NSZone NSZone;
typedef unsigned short unichar;

typedef NSInteger NSComparisonResult;
enum { NSOrderedAscending = -1, NSOrderedSame, NSOrderedDescending };

typedef NSUInteger NSStringEncoding;
enum { NSASCIIStringEncoding = 1, NSUTF8StringEncoding = 4 };

typedef struct {
  unsigned long state;
  id OBJC_UNRETAINED* itemsPtr;
  unsigned long* mutationsPtr;
  unsigned long extra[5];
} NSFastEnumerationState;

#ifdef __OBJC__

#define FOUNDATION_EXPORT OBJC_EXTERN
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name. */
#ifdef __cplusplus
#define NS_ENUM(type, name) \
  type name;                \
  enum : type
#else
#define NS_ENUM(type, name) \
  enum name : type name;    \
  enum name : type
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
#define NS_OPTIONS NS_ENUM
#define NS_ASSUME_NONNULL_BEGIN _Pragma("clang assume_nonnull begin")
#define NS_ASSUME_NONNULL_END _Pragma("clang assume_nonnull end")
#define NS_FORMAT_FUNCTION(format_index, first) \
  __attribute__((format(NSString, format_index, first)))
#define NS_NOESCAPE __attribute__((noescape))
#define NS_REQUIRES_SUPER __attribute__((objc_requires_super))
#define NS_RETURNS_INNER_POINTER __attribute__((objc_returns_inner_pointer))
#define NS_RETURNS_RETAINED OBJC_RETURNS_RETAINED
#define NS_ROOT_CLASS OBJC_ROOT_CLASS
#define NS_UNAVAILABLE __attribute__((unavailable))
#define NS_VALID_UNTIL_END_OF_SCOPE __attribute__((objc_precise_lifetime))

@protocol NSCopying
- (id)copyWithZone:(NSZone*)zone;
@end

@protocol NSMutableCopying
- (id)mutableCopyWithZone:(NSZone*)zone;
@end

@protocol NSFastEnumeration
- (NSUInteger)countByEnumeratingWithState:(NSFastEnumerationState*)state
                                  objects:(id __unsafe_unretained[])buffer
                                    count:(NSUInteger)capacity;
@end

OBJC_VISIBLE @interface NSData : NSObject<NSCopying>
+ (instancetype)data;
+ (instancetype)dataWithBytes:(const void*)bytes length:(NSUInteger)length;
- (instancetype)initWithBytes:(const void*)bytes length:(NSUInteger)length;
@property(readonly) const void* bytes NS_RETURNS_INNER_POINTER;
@property(readonly) NSUInteger length;
- (void)getBytes:(void*)buffer length:(NSUInteger)length;
- (BOOL)isEqualToData:(NSData*)other;
@end

/* Lengths and indexes count UTF-16 units. Text that is not valid in its encoding gives nil. */
OBJC_VISIBLE @interface NSString : NSObject<NSCopying>
+ (instancetype)string;
+ (instancetype)stringWithString:(NSString*)string;
+ (instancetype)stringWithUTF8String:(const char*)text;
+ (instancetype)stringWithFormat:(NSString*)format, ... NS_FORMAT_FUNCTION(1, 2);
- (instancetype)initWithString:(NSString*)string;
- (instancetype)initWithUTF8String:(const char*)text;
- (instancetype)initWithFormat:(NSString*)format, ... NS_FORMAT_FUNCTION(1, 2);
- (instancetype)initWithFormat:(NSString*)format
                     arguments:(va_list)arguments NS_FORMAT_FUNCTION(1, 0);
- (instancetype)initWithBytes:(const void*)bytes
                       length:(NSUInteger)length
                     encoding:(NSStringEncoding)encoding;
- (instancetype)initWithData:(NSData*)data encoding:(NSStringEncoding)encoding;
@property(readonly) NSUInteger length;
@property(readonly) const char* UTF8String NS_RETURNS_INNER_POINTER;
@property(readonly) int intValue;
@property(readonly) NSInteger integerValue;
@property(readonly) double doubleValue;
- (unichar)characterAtIndex:(NSUInteger)index;
- (NSData*)dataUsingEncoding:(NSStringEncoding)encoding;
- (BOOL)isEqualToString:(NSString*)other;
- (NSComparisonResult)compare:(NSString*)other;
- (BOOL)hasPrefix:(NSString*)prefix;
- (BOOL)hasSuffix:(NSString*)suffix;
- (NSString*)stringByAppendingString:(NSString*)suffix;
- (NSString*)stringByAppendingFormat:(NSString*)format, ... NS_FORMAT_FUNCTION(1, 2);
@end

#define NS_NUMBER_TYPE(type, Name, name)      \
  +(NSNumber*)numberWith##Name : (type)value; \
  -(NSNumber*)initWith##Name : (type)value;   \
  @property(readonly) type name##Value;

OBJC_VISIBLE @interface NSNumber : NSObject<NSCopying>
NS_NUMBER_TYPE(BOOL, Bool, bool)
NS_NUMBER_TYPE(char, Char, char)
NS_NUMBER_TYPE(unsigned char, UnsignedChar, unsignedChar)
NS_NUMBER_TYPE(short, Short, short)
NS_NUMBER_TYPE(unsigned short, UnsignedShort, unsignedShort)
NS_NUMBER_TYPE(int, Int, int)
NS_NUMBER_TYPE(unsigned, UnsignedInt, unsignedInt)
NS_NUMBER_TYPE(long, Long, long)
NS_NUMBER_TYPE(unsigned long, UnsignedLong, unsignedLong)
NS_NUMBER_TYPE(long long, LongLong, longLong)
NS_NUMBER_TYPE(unsigned long long, UnsignedLongLong, unsignedLongLong)
NS_NUMBER_TYPE(NSInteger, Integer, integer)
NS_NUMBER_TYPE(NSUInteger, UnsignedInteger, unsignedInteger)
NS_NUMBER_TYPE(float, Float, float)
NS_NUMBER_TYPE(double, Double, double)
@property(readonly) const char* objCType;
@property(readonly, copy) NSString* stringValue;
- (BOOL)isEqualToNumber:(NSNumber*)other;
- (NSComparisonResult)compare:(NSNumber*)other;
@end

#undef NS_NUMBER_TYPE

/* Writes one line to stderr. The format is printf's, and %@ for an object's description. */
OBJC_EXPORT void NSLog(NSString* format, ...) NS_FORMAT_FUNCTION(1, 2);
OBJC_EXPORT void NSLogv(NSString* format, va_list arguments) NS_FORMAT_FUNCTION(1, 0);

OBJC_EXPORT NSString* NSStringFromSelector(SEL selector);
OBJC_EXPORT NSString* NSStringFromClass(Class cls);
OBJC_EXPORT NSString* NSStringFromProtocol(Protocol* protocol);
OBJC_EXPORT SEL NSSelectorFromString(NSString* name);
OBJC_EXPORT Class NSClassFromString(NSString* name);
OBJC_EXPORT Protocol* NSProtocolFromString(NSString* name);

#endif
#endif
