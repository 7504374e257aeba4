// Runs itself again with each way of writing NSZombieEnabled.
#include "../tracked.h"

static void run_with(const char* program, const char* value, const char* test) {
  setenv("NSZombieEnabled", value, 1);
  execl(program, program, test, NULL);
  _exit(127);
}

static void test_zombies(void) {
  Tracked* object = new_tracked("dealloc");
  __weak id watcher = object;
  [object release];
  CHECK_NOTES("dealloc");
  CHECK(watcher == nil);
  CHECK_ABORTS("-[Tracked name]: message sent to deallocated instance 0x", [object name]);
  CHECK_ABORTS("-[Tracked release]: message sent to deallocated", objc_release(object));
  CHECK_ABORTS("-[Tracked retain]: message sent to deallocated", objc_retain(object));

  id plain = [NSObject new];
  [plain release];
  CHECK_ABORTS("-[NSObject hash]: message sent to deallocated", [plain hash]);
}

int main(int argc, char** argv) {
  if (argc > 1 && strcmp(argv[1], "on") == 0) {
    test_zombies();
  } else if (argc > 1) {
    id object = [NSObject new];
    [object release];
    CHECK(malloc_size(object) == 0);
  } else {
    const char* program = argv[0];
    CHECK_PRINTS("", run_with(program, "YES", "on"));
    CHECK_PRINTS("", run_with(program, " true\r", "on"));
    CHECK_PRINTS("", run_with(program, "1", "on"));
    CHECK_PRINTS("", run_with(program, "no", "off"));
    CHECK_PRINTS("ignoring NSZombieEnabled=maybe", run_with(program, "maybe", "off"));
  }
}
