// A correct program is never stopped, whatever its live blocks hold.
#include <malloc.h>

#include <cstring>

#include "harness/blocks.h"
#include "harness/cases.h"

namespace blackbox {
namespace {

// Gives each of a block's first two words, from its address and that of a block that is free.
using Contents = std::function<uintptr_t(uintptr_t self, uintptr_t freed)>;

size_t count_for(size_t size) { return std::clamp<size_t>(kMiB / size, 4, 2000); }

void write_words(void* block, uintptr_t first, uintptr_t second) {
  auto* words = static_cast<uintptr_t*>(opaque(block));
  words[0] = first;
  words[1] = second;
  opaque(words);
}

void check_every_pair_of_words() {
  std::mt19937_64 random(1);
  const Contents contents[] = {
      [](uintptr_t, uintptr_t) { return 0; },
      [](uintptr_t, uintptr_t) { return 1; },
      [](uintptr_t, uintptr_t) { return UINTPTR_MAX; },
      [](uintptr_t, uintptr_t) { return 0xdeadbeefdeadbeef; },
      [](uintptr_t self, uintptr_t) { return self; },
      [](uintptr_t self, uintptr_t) { return ~self; },
      [](uintptr_t self, uintptr_t) { return self >> 12; },
      [](uintptr_t, uintptr_t freed) { return freed; },
      [](uintptr_t self, uintptr_t freed) { return self ^ freed; },
      [&](uintptr_t, uintptr_t) { return random(); },
  };
  for (size_t size : {size_t{16}, size_t{256}, kKiB, 20 * kKiB, 300 * kKiB}) {
    Blocks blocks(count_for(size));
    for (const Contents& first : contents) {
      for (const Contents& second : contents) {
        blocks.take(count_for(size), size);
        uintptr_t freed = 0;
        for (void* block : blocks) {
          const uintptr_t self = address_of(block);
          write_words(block, first(self, freed), second(self, freed));
          block = realloc(block, size);
          freed = address_of(block);
          free(block);
        }
        std::fill(blocks.begin(), blocks.end(), nullptr);
        blocks.free_all();
      }
    }
  }
}

// A check of only 22 bits would trip here a dozen times.
void random_words() {
  std::mt19937_64 random(2);
  for (int i = 0; i < 50'000'000; ++i) {
    void* block = malloc(16);
    const uintptr_t word = random();
    write_words(block, word, word * 0x9e3779b97f4a7c15);
    free(block);
  }
}

// Such blocks still hold whatever the allocator left there, when their memory served other sizes.
void untouched_blocks() {
  std::mt19937_64 random(3);
  for (int round = 0; round < 300; ++round) {
    const size_t size = size_t{16} << random() % 15;
    const size_t count = std::max<size_t>(kMiB / size, 4);
    Blocks blocks(count);
    for (size_t i = 0; i < count; ++i) blocks.add(opaque(malloc(size)));
    if (round % 3 == 0) {
      for (void*& block : blocks) block = realloc(block, round % 2 == 0 ? size / 2 : 2 * size);
    }
    blocks.free_all(Order::kRandom);
    if (round % 50 == 0) malloc_trim(0);
  }
}

// As assigning a structure with members that were never set does.
void uninitialised_bytes_are_copied() {
  for (size_t size : {size_t{16}, size_t{256}, kKiB, 20 * kKiB}) {
    Blocks blocks(count_for(size));
    for (int round = 0; round < 20; ++round) {
      for (size_t i = 0; i < count_for(size); ++i) blocks.add(opaque(malloc(size)));
      for (size_t i = blocks.size() - 1; i > 0; --i) memcpy(blocks[i], blocks[i - 1], 16);
      blocks.free_all(Order::kRandom);
    }
  }
}

// One byte is a flag or a short string, and leaves the rest of the word as it was handed out.
void one_byte_is_written() {
  for (size_t size : {size_t{16}, kKiB}) {
    for (size_t offset = 0; offset < 16; ++offset) {
      for (int value = 0; value < 256; ++value) {
        auto* block = static_cast<unsigned char*>(opaque(malloc(size)));
        block[offset] = static_cast<unsigned char>(value);
        free(opaque(block));
      }
    }
  }
}

const Cases kCases("no-false-alarm",
                   {
                       {"every-pair-of-words", check_every_pair_of_words},
                       {"random-words", random_words},
                       {"untouched-blocks", untouched_blocks},
                       {"uninitialised-bytes-are-copied", uninitialised_bytes_are_copied},
                       {"one-byte-is-written", one_byte_is_written},
                   });

}  // namespace
}  // namespace blackbox
