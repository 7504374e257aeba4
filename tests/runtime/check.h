// The checks that the runtime's tests share. A failed one ends the test.
#pragma once

#include <malloc/malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(...) check_at(!!(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define CHECK_TEXT(actual, expected) check_text_at(actual, expected, __FILE__, __LINE__)
// Compares what note() has collected since the last such check.
#define CHECK_NOTES(expected) (CHECK_TEXT(notes, expected), notes[0] = 0)

static char notes[1024] __attribute__((unused));

static inline void check_at(int holds, const char* condition, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
  _exit(1);
}

static inline void check_text_at(const char* actual, const char* expected, const char* file,
                                 int line) {
  if (actual && strcmp(actual, expected) == 0) return;
  fprintf(stderr, "%s:%d: got \"%s\", not \"%s\"\n", file, line, actual ? actual : "NULL",
          expected);
  _exit(1);
}

static inline void note(const char* event) {
  const size_t used = strlen(notes);
  snprintf(notes + used, sizeof notes - used, "%s%s", used ? " " : "", event);
}

static inline malloc_statistics_t heap_use(void) {
  malloc_statistics_t statistics;
  malloc_zone_statistics(NULL, &statistics);
  return statistics;
}

#ifdef __OBJC__

#include <Foundation/Foundation.h>
#include <objc/message.h>
#include <objc/objc-arc.h>

// The statements, run in a child process, must abort and say `message` on stderr.
#define CHECK_ABORTS(message, ...) \
  check_child_at(                  \
      SIGABRT, message,            \
      ^{                           \
        __VA_ARGS__;               \
      },                           \
      __FILE__, __LINE__)
// The same for statements that finish.
#define CHECK_PRINTS(message, ...) \
  check_child_at(                  \
      0, message,                  \
      ^{                           \
        __VA_ARGS__;               \
      },                           \
      __FILE__, __LINE__)

static inline void check_child_at(int signal_number, const char* message, void (^body)(void),
                                  const char* file, int line) {
  FILE* capture = tmpfile();
  const pid_t child = fork();
  if (child == 0) {
    const struct rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(fileno(capture), STDERR_FILENO);
    alarm(20);
    body();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  char output[4096] = {0};
  rewind(capture);
  fread(output, 1, sizeof output - 1, capture);
  fclose(capture);
  if ((status & ~WCOREFLAG) == signal_number && strstr(output, message)) return;
  fprintf(stderr, "%s:%d: status %#x and \"%s\", not \"%s\"\n", file, line, status, output,
          message);
  _exit(1);
}

struct ThreadJob {
  __unsafe_unretained void (^body)(int);
  int index;
  pthread_t thread;
};

static inline void* run_thread_job(void* pointer) {
  const struct ThreadJob* job = (const struct ThreadJob*)pointer;
  job->body(job->index);
  return NULL;
}

// Runs `body` on that many new threads at once, and waits for them.
static inline void in_threads(int count, void (^body)(int index)) {
  struct ThreadJob jobs[16];
  CHECK(count <= 16);
  for (int index = 0; index < count; ++index) {
    jobs[index].body = body;
    jobs[index].index = index;
    CHECK(pthread_create(&jobs[index].thread, NULL, run_thread_job, &jobs[index]) == 0);
  }
  for (int index = 0; index < count; ++index) pthread_join(jobs[index].thread, NULL);
}

#endif
