#include <sys/resource.h>

#include <span>

#include "harness/blocks.h"
#include "harness/cases.h"
#include "harness/entry_points.h"
#include "harness/loader.h"
#include "helpers/new_failure.h"
#include "helpers/new_forms.h"

namespace blackbox {
namespace {

void check_forms(std::span<const NewForm> forms, size_t alignment) {
  for (const NewForm& form : forms) {
    for (size_t size : {size_t{0}, size_t{1}, size_t{256}, size_t{5000}, 300 * kKiB}) {
      for (int round = 0; round < 100; ++round) {
        void* first = opaque(form.take(size));
        void* second = opaque(form.take(size));
        CHECK(is_aligned(first, alignment) && is_aligned(second, alignment) && first != second);
        CHECK(malloc_usable_size(first) >= size);
        form.give(first, size);
        form.give(second, size);
      }
    }
    form.give(nullptr, 8);
    CHECK_AT_MOST(bytes_in_use(), 8 * kMiB);
  }
}

void handler_makes_room() {
  static void* reserve = malloc(200 * kMiB);
  const rlim_t bytes = process_status("VmSize") * kKiB + 50 * kMiB;
  const rlimit limit{bytes, bytes};
  CHECK(reserve != nullptr && setrlimit(RLIMIT_AS, &limit) == 0);
  std::set_new_handler([] {
    free(reserve);
    ++handler_calls;
    std::set_new_handler(nullptr);
  });
  CHECK(opaque(operator new(150 * kMiB)) != nullptr && handler_calls == 1);
}

// As when an object is deleted through a base class that has no virtual destructor.
void wrong_size_is_harmless() {
  for (const auto& forms : {kPlainForms, kAlignedForms}) {
    for (const NewForm& form : std::span(forms, std::size(kPlainForms))) {
      for (size_t size : kSizes) {
        for (size_t claimed : kSizes) {
          form.give(opaque(form.take(size)), claimed);
          void* next = opaque(form.take(claimed));
          CHECK(malloc_usable_size(next) >= claimed);
          form.give(next, claimed);
        }
      }
    }
  }
  exercise_heap();
}

// Wrong by the standard, and common in programs that work on glibc.
void new_and_malloc_mix() {
  for (size_t size : kSizes) {
    free(opaque(operator new(size)));
    operator delete(opaque(malloc(size)));
    operator delete(opaque(operator new[](size)));
    operator delete(opaque(operator new(size, kOver)));
  }
  exercise_heap();
}

const Cases kCases("c++", {
                              {"plain-forms", [] { check_forms(kPlainForms, 16); }},
                              {"aligned-forms", [] { check_forms(kAlignedForms, kOverAlignment); }},
                              {"handler-then-bad-alloc", check_new_failures},
                              {"handler-makes-room", handler_makes_room},
                              {"library-came-later",
                               [] {
                                 become({built_file("bare"), "late-c++"});
                               }},
                              {"wrong-size-is-harmless", wrong_size_is_harmless},
                              {"new-and-malloc-mix", new_and_malloc_mix},
                              {"replaced-new-gets-every-form",
                               [] { become({built_file("replaced-new")}); }},
                          });

}  // namespace
}  // namespace blackbox
