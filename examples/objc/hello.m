// A first program.
#import <Foundation/Foundation.h>

@interface Person : NSObject
@property(copy) NSString* name;
@property NSInteger age;
@end

@implementation Person
- (NSString*)description {
  return [NSString stringWithFormat:@"%@, aged %ld", self.name, self.age];
}
@end

int main(void) {
  @autoreleasepool {
    Person* person = [[Person alloc] init];
    person.name = @"Ada";
    person.age = 36;
    NSLog(@"Hello, %@", person);
  }
}
