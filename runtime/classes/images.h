// The executables and libraries that hold Objective-C, and finding classes among them.
#pragma once

#include "classes/class.h"

namespace nanozone::objc {

template <class T>
struct Section {
  T* start;
  T* stop;
  std::span<T> span() const { return {start, stop}; }
};

// The table that <objc/objc-image.h> puts in each image. The runtime fills in the four words
// after `self`.
struct Image {
  Image* self;  // right once the dynamic linker has relocated the image
  Image* next_image;
  const char* path;  // null until the image is registered; empty for the executable
  uintptr_t lowest_address;
  uintptr_t mapped_size;
  Section<Class> classes;
  Section<Class> classes_with_load;
  Section<Category> categories;
  Section<Category> categories_with_load;
  Section<SEL> selector_references;
  Section<protocol_t*> protocols;
  Section<protocol_t*> protocol_references;

  Image* next() const { return load_acquire(next_image); }
  bool contains(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - lowest_address < mapped_size;
  }
};

// The list only grows, and may be walked without the lock.
Image* first_image();
Image* image_containing(const void* address);

// Registers `first`, and then every other image that is mapped but not yet registered, so that
// a library's constructors can already use the classes of the program that loaded it.
void register_images(Image* first);

// Of several classes with one name, the first registered is found.
Class find_class_locked(const char* name);
void add_class_name_locked(Class cls);
void remove_class_name_locked(Class cls);

}  // namespace nanozone::objc
