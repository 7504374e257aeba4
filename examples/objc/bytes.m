// Dumps the bytes of an object and of its class.
#import <Foundation/Foundation.h>
#import <objc/runtime.h>

@interface Point2D : NSObject
@property int x, y;
@end

@implementation Point2D
@end

int main(void) {
  @autoreleasepool {
    Point2D* point = [Point2D new];
    point.x = 1;
    point.y = 0xabcd;
    Class cls = [point class];

    // The isa word, then the ivars.
    NSLog(@"%@ %@", point,
          [NSData dataWithBytes:(__bridge void*)point length:class_getInstanceSize(cls)]);
    // The metaclass, the superclass, two words of method cache and flags, then the class's data.
    NSLog(@"%@ %@", cls,
          [NSData dataWithBytes:(__bridge void*)cls
                         length:class_getInstanceSize(object_getClass(cls))]);
  }
}
