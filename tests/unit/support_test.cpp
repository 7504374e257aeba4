#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <thread>

#include "harness/isolation.h"
#include "harness/model.h"
#include "support/list.h"
#include "support/lock.h"
#include "support/lock_free_stack.h"
#include "support/report.h"

namespace whitebox {
namespace {

using namespace nz;

TEST_CASE("arithmetic holds at its edges", "[support]") {
  REQUIRE(align_up(0, 16) == 0);
  REQUIRE(align_up(16, 16) == 16);
  REQUIRE(align_up(17, 16) == 32);
  REQUIRE(align_down(31, 16) == 16);
  REQUIRE(subtract_or_zero(3, 4) == 0);
  REQUIRE(subtract_or_zero(4, 3) == 1);
  REQUIRE(saturating_product(SIZE_MAX, 0) == 0);
  REQUIRE(saturating_product(SIZE_MAX / 2, 2) == SIZE_MAX - 1);
  REQUIRE(saturating_product(SIZE_MAX / 2 + 1, 2) == SIZE_MAX);
}

TEST_CASE("a list behaves as std::list does", "[support]") {
  struct Node {
    Node* next;
    Node* previous;
  } nodes[8];
  List<Node> list;
  std::list<Node*> expected;
  const Choose choose = seeded_choices(1);
  for (int step = 0; step < 2000; ++step) {
    Node* node = &nodes[choose(std::size(nodes))];
    if (expected.remove(node) != 0) {
      node == list.first() ? void(list.pop_front()) : list.remove(node);
    } else if (choose(2) != 0) {
      list.push_front(node);
      expected.push_front(node);
    } else {
      list.push_back(node);
      expected.push_back(node);
    }
    std::list<Node*> found;
    for (Node& each : list) found.push_back(&each);
    REQUIRE(found == expected);
    REQUIRE(list.empty() == expected.empty());
  }
}

TEST_CASE("the lock-free stack is last in, first out", "[support]") {
  using Stack = LockFreeStack<>;
  std::vector<Stack::Link> links(UINT16_MAX + 1);
  Stack stack;
  for (const Stack::Index index : {1, UINT16_MAX, 2}) stack.push(links.data(), index);
  for (const Stack::Index index : {2, UINT16_MAX, 1, 0}) {
    REQUIRE(stack.empty() == (index == 0));
    REQUIRE(stack.pop(links.data()) == index);
  }
}

TEST_CASE("a lock excludes other threads and wakes those that sleep", "[support][threads]") {
  in_child([] {
    constexpr size_t kThreads = 6;
    constexpr size_t kRounds = 3000;
    Lock lock;
    size_t count = 0;
    const auto add = [&] {
      for (size_t round = 0; round < kRounds; ++round) {
        Guard guard(lock);
        const size_t seen = count;
        if (round % 500 == 0) usleep(200);
        count = seen + 1;
      }
    };
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) thread = std::jthread(add);
    threads.clear();
    REQUIRE(count == kThreads * kRounds);
    REQUIRE_FALSE(lock.is_locked());
  });
}

TEST_CASE("a thread that holds every lock passes through them", "[support]") {
  Lock lock;
  lock.lock();
  holds_every_lock = true;
  { Guard guard(lock); }
  holds_every_lock = false;
  REQUIRE(lock.is_locked());
}

TEST_CASE("a writer keeps text of any length in order", "[support]") {
  const int file = memfd_create("text", 0);
  std::string expected;
  {
    Writer out(file);
    for (const size_t length : {1, 1000, 23, 1024, 1025, 0, 5000, 7}) {
      const std::string text(length, static_cast<char>('a' + length % 26));
      out.write(text.data(), length);
      out.print("%zu", length);
      expected += text + std::to_string(length);
    }
  }
  std::string found(2 * expected.size(), 0);
  found.resize(pread(file, found.data(), found.size(), 0));
  close(file);
  REQUIRE(found == expected);

  Writer closed(file);
  closed.print("lost");
  REQUIRE(closed.flush() == EBADF);
}

TEST_CASE("a fault is named in one line before the abort", "[support]") {
  REQUIRE(last_words([] { abort_on(fault::kDoubleFree, pointer_to(0x1230)); }) ==
          "nanozone: double free at 0x1230\n");
}

}  // namespace
}  // namespace whitebox
