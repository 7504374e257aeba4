#include <cstdio>
#include <nanozone/zone.hpp>
#include <vector>

int main() {
  const nanozone::Zone zone("request");  // declared first, so that it outlives the containers
  nanozone::ZoneResource resource(zone);
  const std::pmr::vector<int> numbers(100, &resource);
  const std::vector<char, nanozone::ZoneAllocator<char>> letters(100, zone);
  std::printf("%zu blocks\n", zone.statistics().blocks);
}
// Prints: 2 blocks
