// A C program that knows nothing of the runtime or of nanozone, and opens an Objective-C library.
#include <dlfcn.h>
#include <string.h>

int main(int argc, char** argv) {
  void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!library) return 1;
  const char* (*recorded)(void) = (const char* (*)(void))dlsym(library, "recorded");
  return strcmp(recorded(), "Shape library-without-Square") != 0;
}
