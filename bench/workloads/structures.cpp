// C++ data structures, where the placement of the blocks counts as well as the calls.
#include <list>
#include <map>
#include <memory>
#include <unordered_map>

#include "workload.h"

namespace nanozone::bench {
namespace {

struct Branch {
  explicit Branch(int depth) {
    if (depth == 0) return;
    left = std::make_unique<Branch>(depth - 1);
    right = std::make_unique<Branch>(depth - 1);
  }
  size_t count() const { return left ? 1 + left->count() + right->count() : 1; }

  std::unique_ptr<Branch> left;
  std::unique_ptr<Branch> right;
};

void binary_trees(State& state) {
  const Branch long_lived(14);
  const auto pass = [] {
    size_t nodes = 0;
    for (const int depth : {6, 10, 14}) {
      for (int i = 0; i < 1 << (14 - depth); ++i) nodes += Branch(depth).count();
    }
    benchmark::DoNotOptimize(nodes);
    return nodes;
  };
  measure(state, pass(), pass);
}

// As a parser builds them: nodes that own strings and growing arrays of children.
struct Element {
  std::string text;
  std::vector<std::unique_ptr<Element>> children;
};

void documents(State& state) {
  constexpr size_t kElements = 10000;
  Random random;
  const auto lengths = random.sizes(kElements, {4, 200});
  std::vector<size_t> parents(kElements);
  for (size_t i = 1; i < kElements; ++i) parents[i] = random.below(i);
  std::vector<Element*> elements(kElements);
  measure(state, kElements, [&] {
    Element root;
    elements[0] = &root;
    for (size_t i = 1; i < kElements; ++i) {
      elements[i] = elements[parents[i]]->children.emplace_back(std::make_unique<Element>()).get();
      elements[i]->text.assign(lengths[i], 'x');
    }
    benchmark::DoNotOptimize(root);
  });
}

// An ordered index whose entries come and go.
void index_of_strings(State& state) {
  constexpr size_t kSteps = 30000;
  Random random;
  const auto lengths = random.sizes(kSteps, {16, 600});
  const auto keys = random.permutation(kSteps);
  measure(state, kSteps, [&] {
    std::map<uint32_t, std::string> index;
    for (size_t step = 0; step < kSteps; ++step) {
      index[keys[step]].assign(lengths[step], 'x');
      if (step % 3 == 2) index.erase(keys[step / 3]);
    }
    benchmark::DoNotOptimize(index);
  });
}

// A hash table of short lists, which is read once and dropped.
void groups(State& state) {
  constexpr size_t kRecords = 150000;
  const auto keys = Random().sizes(kRecords, {1000, 200000});
  measure(state, kRecords, [&] {
    std::unordered_map<uint32_t, std::vector<std::string>> groups;
    for (const uint32_t key : keys) groups[key].emplace_back(16 + key % 48, 'x');
    size_t sum = 0;
    for (const auto& group : groups) sum += group.second.back().front();
    benchmark::DoNotOptimize(sum);
  });
}

// Fills the heap and frees it in random order, but for one block in `survival`.
std::vector<void*> age_heap(size_t survival) {
  constexpr size_t kBlocks = 150000;
  Random random;
  std::vector<void*> blocks(kBlocks);
  for (void*& block : blocks) block = take(16 + random.below(112));
  for (const uint32_t index : random.permutation(kBlocks)) {
    if (index % survival != 0) std::free(std::exchange(blocks[index], nullptr));
  }
  return blocks;
}

// Builds a list in the holes of an old heap, walks it a few times and drops it.
void aged_walk(State& state, size_t survival) {
  constexpr size_t kRecords = 50000;
  constexpr int kWalks = 4;
  const auto survivors = age_heap(survival);
  const auto lengths = Random().sizes(kRecords, {16, 120});
  measure(state, kRecords, [&] {
    std::list<std::string> records;
    for (const uint32_t length : lengths) records.emplace_back(length, 'x');
    for (int walk = 0; walk < kWalks; ++walk) {
      size_t sum = 0;
      for (const std::string& record : records) sum += record.front();
      benchmark::DoNotOptimize(sum);
    }
  });
  free_all(survivors);
}

}  // namespace

void add_structure_workloads() {
  add("speed/trees/binary", 8, binary_trees);
  add("speed/trees/documents", 12, documents);
  add("speed/trees/index", 2, index_of_strings);
  add("speed/trees/groups", 1, groups);
  add("speed/aged/1-in-10-live", 3, [](State& s) { aged_walk(s, 10); });
  add("speed/aged/1-in-5000-live", 3, [](State& s) { aged_walk(s, 5000); });
}

}  // namespace nanozone::bench
