// Strings, numbers, data and NSLog.
#include "../check.h"

#define CHECK_STRING(string, expected) CHECK_TEXT([(string) UTF8String], expected)
#define CHECK_FORMAT(expected, ...) \
  CHECK_STRING(([NSString stringWithFormat:__VA_ARGS__]), expected)

static BOOL is_tagged(id object) { return (intptr_t)object < 0; }

@interface Person : NSObject
@property(copy) NSString* name;
@end
@implementation Person
@end

@interface Changing : NSString
@property const char* text;
@end
@implementation Changing
- (const char*)UTF8String {
  return _text;
}
@end

@interface Inheriting : NSString
@end
@implementation Inheriting
@end

static void test_strings(void) {
  NSString* wide = @"naïve 🙂";
  CHECK(wide.length == 8 && [wide characterAtIndex:2] == 0xef &&
        [wide characterAtIndex:7] == 0xde42);
  CHECK_STRING(wide, "naïve 🙂");
  NSString* made = [NSString stringWithUTF8String:"naïve 🙂"];
  CHECK([made isEqual:wide] && made.hash == wide.hash && made.length == 8 && [made copy] == made);
  CHECK([@"seven77" isEqualToString:@("seven77")] && ![@"1" isEqual:@1] && ![@"" isEqual:nil]);
  CHECK([@"a" compare:@"b"] == NSOrderedAscending && [wide hasPrefix:@"naï"] &&
        [wide hasSuffix:@"🙂"]);
  CHECK_STRING([@"ab" stringByAppendingString:wide], "abnaïve 🙂");
  CHECK_STRING(([@"x" stringByAppendingFormat:@"%d", 1]), "x1");
  CHECK(@" 42 ".intValue == 42 && @"99999999999".intValue == INT_MAX && @"2.5".doubleValue == 2.5);
  CHECK(@"information".doubleValue == 0 && @"Nancy".doubleValue == 0 && @"0x10".doubleValue == 0);
  CHECK(@" -1.5e2 inches".doubleValue == -150 && isinf(@"1e999".doubleValue));
  CHECK(@"a\0b".length == 3 && [NSString new].length == 0);
  CHECK_STRING([NSString new], "");

  const char* invalid[] = {"\xff", "abc\xc3", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80"};
  for (int index = 0; index < 5; ++index) CHECK(![NSString stringWithUTF8String:invalid[index]]);
  NSData* bytes = [wide dataUsingEncoding:NSUTF8StringEncoding];
  CHECK([[[NSString alloc] initWithData:bytes encoding:NSUTF8StringEncoding] isEqual:wide]);
  CHECK(![[NSString alloc] initWithData:bytes encoding:NSASCIIStringEncoding]);
  CHECK_ABORTS("index 8 is past a length of 8", [wide characterAtIndex:8]);

  Changing* changing = [Changing new];
  changing.text = "before the change";
  Person* person = [Person new];
  person.name = changing;
  changing.text = "after";
  CHECK_STRING(person.name, "before the change");
  CHECK([@"after" isEqual:changing]);
  NSString* inheriting = [Inheriting stringWithString:@"é\0b"];
  CHECK(inheriting.length == 3 && [inheriting isEqual:@"é\0b"] && [Inheriting new].length == 0);
}

static void test_tagged_pointers(void) {
  for (int round = 0; round < 2; ++round) {  // the first fills the method caches
    const malloc_statistics_t before = heap_use();
    NSString* string = [NSString stringWithUTF8String:"seven77"];
    NSNumber* number = @(-42);
    CHECK(is_tagged(string) && string.length == 7 && [string characterAtIndex:6] == '7');
    CHECK(is_tagged(number) && number.intValue == -42 && [number isEqual:@(-42)] &&
          [number copy] == number);
    CHECK([string isKindOfClass:[NSString class]] && [number isKindOfClass:[NSNumber class]]);
    CHECK(class_getSuperclass(object_getClass(number)) == [NSNumber class]);
    CHECK(round == 0 || heap_use().blocks_in_use == before.blocks_in_use);
  }
  CHECK(!is_tagged([NSString stringWithUTF8String:"eight888"]));
}

// A category's [self.class stringWith...] names the private class of a literal or a tagged value.
static void test_making_through_private_classes(void) {
  NSString* strings[] = { @"constant", @("tagged") };
  for (int index = 0; index < 2; ++index) {
    Class cls = [strings[index] class];
    CHECK([[cls stringWithUTF8String:"more than seven"] isEqual:@"more than seven"]);
    CHECK([[[cls alloc] initWithString:@"short"] isEqual:@"short"]);
  }
  __weak NSNumber* watcher;
  @autoreleasepool {
    NSNumber* number = [[@1 class] numberWithDouble:0.5];
    watcher = number;
    CHECK(number.doubleValue == 0.5);
  }
  CHECK(!watcher);
}

static void test_numbers(void) {
  for (int shift = 0; shift < 63; ++shift) {
    for (long delta = -1; delta <= 1; ++delta) {
      const long value = (1L << shift) + delta;
      CHECK(@(value).longValue == value && @(-value).longValue == -value);
      CHECK(is_tagged(@(value)) == (value < 1L << 55));
      CHECK(@((double)value).doubleValue == (double)value);
    }
  }
  CHECK([@2 isEqual:@2.0] && @(2).hash == @(2.0F).hash && [@YES isEqual:@1] && @(0.5).boolValue);
  CHECK([@(ULONG_MAX) compare:@(-1)] == NSOrderedDescending && @(ULONG_MAX).doubleValue > 1e19);
  CHECK(![@(LONG_MAX) isEqual:@((double)LONG_MAX)] && [@(NAN) isEqual:@(NAN)]);
  CHECK(signbit(@(-0.0).doubleValue) && @(2.9).intValue == 2 && @(1e30).longValue == LONG_MAX);
  CHECK(is_tagged([[NSNumber alloc] initWithInt:3]) && @((unsigned char)200).intValue == 200);
  CHECK_TEXT(@(1.0F).objCType, "f");
  CHECK_FORMAT("42 0.1 0.1 100000 1e+100 0 18446744073709551615 65", @"%@ %@ %@ %@ %@ %@ %@ %@",
               @42, @0.1, @0.1F, @1e5, @1e100, @0.0, @(ULONG_MAX), @'A');
}

static void test_data(void) {
  const uint64_t word = 0x0000000101610988;
  NSData* data = [NSData dataWithBytes:&word length:8];
  CHECK_STRING(data.description, "<88096101 01000000>");
  CHECK_STRING([NSData dataWithBytes:"abcde" length:5].description, "<61626364 65>");
  CHECK_STRING([NSData data].description, "<>");
  CHECK([data isEqual:[NSData dataWithBytes:&word length:8]] && ![data isEqual:[NSData data]]);
  uint64_t back[2] = {0, 7};
  [data getBytes:back length:sizeof back];
  CHECK(back[0] == word && back[1] == 7 && data.bytes != &word);
}

static void test_formats(void) {
  Person* person = [Person new];
  char expected[64];
  snprintf(expected, sizeof expected, "<Person: %p>", (__bridge void*)person);
  CHECK_FORMAT(expected, @"%@", person);
  CHECK_FORMAT("Person (null) 0x0 100%", @"%@ %@ %p 100%%", [Person class], nil, NULL);
  CHECK_FORMAT("-1 ff 255 1.50 2.5 x abc", @"%ld %zx %hhu %.2f %Lg %c %.3s", -1L, (size_t)255,
               (unsigned char)255, 1.5, 2.5L, 'x', "abcdef");
  CHECK_FORMAT("[  7|0042|3.14  ]", @"[%*d|%04d|%-*.*f]", 3, 7, 42, 6, 2, 3.14159);
  CHECK_FORMAT("b 1.5 b", @"%2$@ %1$g %2$@", 1.5, @"b");
  CHECK_FORMAT("%d é€ \ufffd", @"%@ é%C %s", @"%d", (unichar)0x20ac, "\xff");
  NSString* wide_format = @"%ls %lc%lc [%4.2ls]";  // in a literal, clang takes %ls for %S
  CHECK_FORMAT("é🙂 €\ufffd [  ab]", wide_format, L"é🙂", L'€', 0x110000, L"abc");
  CHECK(([NSString stringWithFormat:@"%100000d", 1].length == 100000));

  CHECK_PRINTS("] héllo 42\n", NSLog(@"%@ %@", @"héllo", @42));
  CHECK_STRING(NSStringFromSelector(@selector(setName:)), "setName:");
  CHECK_STRING(NSStringFromClass([Person class]), "Person");
  CHECK(NSClassFromString(@"Person") == [Person class] && NSSelectorFromString(@"name") == @selector
                                                              (name));
  CHECK(NSProtocolFromString(NSStringFromProtocol(@protocol(NSCopying))) == @protocol(NSCopying));
  CHECK(!NSStringFromClass(Nil) && !NSStringFromSelector(NULL));
}

int main(void) {
  @autoreleasepool {
    test_strings();
    test_tagged_pointers();
    test_making_through_private_classes();
    test_numbers();
    test_data();
    test_formats();
  }
}
