// Runs the real LockFreeStack through every schedule of a few threads, used as SharedLists uses it:
// a stack of spare nodes and a list for each class, over one array of links.
//
// A thread advances by one shared access at a time: its operation runs again from the start, with
// the earlier accesses answered from a log and the later ones cut short. A state is thus a plain
// value, and the search visits each reachable one once. Accesses are sequentially consistent here;
// ThreadSanitizer checks the memory orders, in slabs_test.cpp.
#include <array>
#include <set>
#include <unordered_set>
#include <utility>

#include "support/catch.h"
#include "support/lock_free_stack.h"

namespace {

using Faults = std::set<std::string>;
constexpr char kSharedChain[] = "two threads won the same chain";
constexpr char kWrongClass[] = "a chain came from another class's list";
constexpr char kReleasedUnderReader[] = "a block was read after its slab's release";
constexpr char kLost[] = "a node or a chain was lost or doubled";

// Decides what each access of the running operation does.
struct Replay {
  template <typename Access>
  uint64_t perform(uint64_t when_cut_short, Access access) {
    if (log == nullptr) return access();
    if (++position > allowed) return when_cut_short;
    if (position > log->size()) log->push_back(access());
    return (*log)[position - 1];
  }
  bool is_cut_short() const { return position > allowed; }

  std::vector<uint64_t>* log = nullptr;  // null runs it straight through
  size_t allowed = 0;
  size_t position = 0;
} replay;

template <typename T>
struct Scheduled {
  T load(std::memory_order /*order*/ = {}) const {
    return replay.perform(0, [&] { return value; });
  }
  void store(T desired, std::memory_order /*order*/ = {}) {
    replay.perform(0, [&] { return value = desired, 0; });
  }
  T exchange(T desired) {
    return replay.perform(0, [&] { return std::exchange(value, desired); });
  }
  bool compare_exchange_weak(T& expected, T desired, std::memory_order /*success*/ = {},
                             std::memory_order /*failure*/ = {}) {
    const T seen = replay.perform(
        expected, [&] { return value == expected ? std::exchange(value, desired) : value; });
    return std::exchange(expected, seen) == seen;
  }

  uint64_t value = 0;
};

enum class Kind : uint8_t {
  kPop,
  kPush,             // the chain that the thread holds, if any
  kSendHome,         // likewise; that empties its slab, which is released
  kPopReadingFirst,  // a seeded bug: looks at the top chain's blocks before it has won them
};
struct Operation {
  Kind kind;
  unsigned size_class = 0;
};
struct Scenario {
  size_t listed_chains;  // in the first list at the start
  size_t spare_nodes;
  bool threads_hold_chains;
  std::vector<std::vector<Operation>> threads;
};

template <uint64_t kTagStep>
class Explorer {
 public:
  explicit Explorer(Scenario scenario) : scenario_(std::move(scenario)) {
    State start{{}, std::vector<Thread>(scenario_.threads.size())};
    replay = {};
    for (size_t i = 0; i < scenario_.listed_chains; ++i) push(start.memory, 0, ++chains_);
    for (size_t i = 0; i < scenario_.spare_nodes; ++i) {
      start.memory.spares.push(start.memory.links, ++start.memory.nodes_ever_used.value);
    }
    for (Thread& thread : start.threads) {
      if (scenario_.threads_hold_chains) thread.held = ++chains_;
    }
    explore(start);
  }

  const Faults& faults() const { return faults_; }
  size_t states() const { return seen_.size(); }

 private:
  using Stack = nz::LockFreeStack<Scheduled, kTagStep>;
  static constexpr size_t kMost = 8;
  // Where a chain is. The lists are kListed + their class.
  enum Place : uint8_t { kHeld, kReleased, kListed };

  struct Memory {
    Stack spares;
    Stack lists[2];
    Scheduled<uint16_t> nodes_ever_used;
    Scheduled<uint16_t> links[kMost];
    Scheduled<uint8_t> chain_of_node[kMost];
    Scheduled<uint8_t> place_of_chain[kMost];
  };
  struct Thread {
    size_t done = 0;
    uint8_t held = 0;
    std::vector<uint64_t> log;
  };
  struct State {
    Memory memory;
    std::vector<Thread> threads;
  };

  void expect(bool holds, const char* fault) {
    if (holds || replay.is_cut_short()) return;
    faults_.insert(fault);
    broken_ = true;
  }

  static uint16_t spare_node(Memory& memory) {
    if (const uint16_t index = memory.spares.pop(memory.links)) return index;
    uint16_t used = memory.nodes_ever_used.load();
    while (!memory.nodes_ever_used.compare_exchange_weak(used, used + 1)) continue;
    return used + 1;
  }

  static void push(Memory& memory, unsigned size_class, uint8_t chain) {
    memory.place_of_chain[chain].store(kListed + size_class);
    const uint16_t index = spare_node(memory);
    memory.chain_of_node[index].store(chain);
    memory.lists[size_class].push(memory.links, index);
  }

  uint8_t pop(Memory& memory, unsigned size_class) {
    const uint16_t index = memory.lists[size_class].pop(memory.links);
    if (index == 0) return 0;
    const uint8_t chain = memory.chain_of_node[index].load();
    memory.spares.push(memory.links, index);
    // The winner goes on to read the blocks.
    const uint8_t place = memory.place_of_chain[chain].exchange(kHeld);
    expect(place != kReleased, kReleasedUnderReader);
    expect(place != kHeld, kSharedChain);
    expect(place < kListed || place == kListed + size_class, kWrongClass);
    return chain;
  }

  // Returns the chain that the thread holds afterwards.
  uint8_t run(Memory& memory, Operation operation, uint8_t held) {
    switch (operation.kind) {
      case Kind::kPush:
        if (held != 0) push(memory, operation.size_class, held);
        return 0;
      case Kind::kSendHome:
        if (held != 0) memory.place_of_chain[held].store(kReleased);
        return 0;
      case Kind::kPopReadingFirst:
        if (const uint16_t top = memory.lists[operation.size_class].peek()) {
          const uint8_t chain = memory.chain_of_node[top].load();
          expect(memory.place_of_chain[chain].load() != kReleased, kReleasedUnderReader);
        }
        break;
      case Kind::kPop:
        break;
    }
    return pop(memory, operation.size_class);
  }

  // At the end each node is in one stack, and each chain in one place.
  void take_stock(State state) {
    replay = {};
    Memory& memory = state.memory;
    std::array<size_t, kMost> nodes{};
    std::array<size_t, kMost> chains{};
    for (Stack* stack : {&memory.spares, &memory.lists[0], &memory.lists[1]}) {
      for (size_t step = 0; step < kMost && !stack->empty(); ++step) {
        const uint16_t index = stack->pop(memory.links);
        ++nodes[index];
        if (stack != &memory.spares) ++chains[memory.chain_of_node[index].value];
      }
    }
    for (const Thread& thread : state.threads) ++chains[thread.held];
    for (size_t i = 1; i < kMost; ++i) {
      expect(nodes[i] == (i <= memory.nodes_ever_used.value), kLost);
      expect(chains[i] + (memory.place_of_chain[i].value == kReleased) == (i <= chains_), kLost);
    }
  }

  static std::string key_of(const State& state) {
    static_assert(std::has_unique_object_representations_v<Memory>);
    std::string key(reinterpret_cast<const char*>(&state.memory), sizeof state.memory);
    for (const Thread& thread : state.threads) {
      for (const size_t field : {thread.done, size_t{thread.held}, thread.log.size()}) {
        key += static_cast<char>(field);
      }
      key.append(reinterpret_cast<const char*>(thread.log.data()), 8 * thread.log.size());
    }
    return key;
  }

  void explore(const State& state) {
    if (!seen_.insert(key_of(state)).second) return;
    bool finished = true;
    for (size_t i = 0; i < state.threads.size(); ++i) {
      if (state.threads[i].done == scenario_.threads[i].size()) continue;
      finished = false;
      State next = state;
      Thread& thread = next.threads[i];
      replay = {&thread.log, thread.log.size() + 1};
      broken_ = false;
      const uint8_t held = run(next.memory, scenario_.threads[i][thread.done], thread.held);
      if (!replay.is_cut_short()) thread = {thread.done + 1, held, {}};
      if (!broken_) explore(next);
    }
    if (finished) take_stock(state);
  }

  Scenario scenario_;
  uint8_t chains_ = 0;
  bool broken_ = false;
  Faults faults_;
  std::unordered_set<std::string> seen_;
};

// The step that the allocator uses.
template <template <typename> class Atomic, uint64_t kStep>
constexpr uint64_t tag_step_of(const nz::LockFreeStack<Atomic, kStep>& /*stack*/) {
  return kStep;
}
using Real = Explorer<tag_step_of(nz::LockFreeStack<>())>;
using Untagged = Explorer<0>;

constexpr Operation kPop{Kind::kPop};
constexpr Operation kPush{Kind::kPush};
constexpr Operation kSendHome{Kind::kSendHome};

void require_correct(const Scenario& scenario) {
  const Real explorer(scenario);
  CAPTURE(explorer.faults());
  REQUIRE(explorer.faults().empty());
  REQUIRE(explorer.states() > 100);
}

TEST_CASE("a node that returns to the top of a list fools no pop", "[interleavings]") {
  const Scenario scenario{
      3, 0, false, {{kPop, kSendHome, kPop}, {kPop, kSendHome, kPop, kPush, kPop, kPush}}};
  require_correct(scenario);
  REQUIRE(Untagged(scenario).faults().contains(kLost));
}

TEST_CASE("a node that returns to the top of the spares fools no push", "[interleavings]") {
  const Scenario scenario{0, 2, true, {{kPush}, {kPush, kPop}, {kPush}}};
  require_correct(scenario);
  REQUIRE(Untagged(scenario).faults().contains(kLost));
}

TEST_CASE("nodes move between classes and take no chain with them", "[interleavings]") {
  const Operation push_other{Kind::kPush, 1};
  const Operation pop_other{Kind::kPop, 1};
  require_correct({2, 0, false, {{kPop, push_other, kPop}, {kPop, push_other, pop_other, kPush}}});
}

TEST_CASE("three threads contend for one list", "[interleavings]") {
  require_correct({2, 0, false, {{kPop}, {kPop, kPush}, {kPop, kSendHome}}});
}

TEST_CASE("no pop reads a slab that another thread has released", "[interleavings]") {
  Scenario scenario{2, 0, false, {{kPop, kSendHome}, {kPop, kSendHome, kPop, kSendHome}}};
  require_correct(scenario);
  scenario.threads[0][0] = {Kind::kPopReadingFirst};
  REQUIRE(Real(scenario).faults() == Faults{kReleasedUnderReader});
}

}  // namespace
