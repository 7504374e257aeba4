#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nanozone::command {

struct Amount {
  double blocks = 0;
  double bytes = 0;

  Amount& operator+=(const Amount& other) {
    blocks += other.blocks;
    bytes += other.bytes;
    return *this;
  }
};

struct Usage {
  Amount in_use;
  Amount allocated;  // since the process began, freed or not

  Usage& operator+=(const Usage& other) {
    in_use += other.in_use;
    allocated += other.allocated;
    return *this;
  }
};

// One process's file in pprof's legacy text format, as MallocProfile and MallocLeaksFile write it.
struct HeapProfile {
  struct Record {
    Usage usage;                             // scaled up from the samples to an estimate of all
    std::vector<uint64_t> return_addresses;  // innermost first
  };

  std::string path;
  uint64_t rate = 0;  // mean bytes between samples; 1 is exact
  std::vector<Record> records = {};
  std::string mappings = {};  // the text of /proc/self/maps
};

// Whether it is a regular file that begins like one.
bool is_heap_profile(const std::string& path);

// Throws if the file is of another kind, cut short or damaged.
HeapProfile read_heap_profile(const std::string& path);

// The files named `prefix`.PID, in the order of their PIDs.
std::vector<std::string> find_process_files(const std::string& prefix);

}  // namespace nanozone::command
