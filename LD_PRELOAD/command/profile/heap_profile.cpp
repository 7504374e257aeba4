#include "profile/heap_profile.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "support/error.h"

namespace nanozone::command {
namespace {

constexpr std::string_view kSignature = "heap profile:";
constexpr std::string_view kMappingsHeading = "MAPPED_LIBRARIES:";
constexpr std::string_view kLastLine = "# end";

// Takes tokens off the front of a line, with any blanks between them.
class Scanner {
 public:
  explicit Scanner(std::string_view line) : rest_(line) {}

  bool at_end() { return skip_blanks().empty(); }

  bool word(std::string_view expected) {
    if (!skip_blanks().starts_with(expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  bool number(uint64_t& value, int base = 10) {
    skip_blanks();
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    rest_.remove_prefix(end - rest_.data());
    return error == std::errc();
  }

  bool usage(Usage& usage) {
    return amount(usage.in_use) && word("[") && amount(usage.allocated) && word("]") && word("@");
  }

 private:
  std::string_view skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    return rest_;
  }

  bool amount(Amount& amount) {
    uint64_t blocks = 0;
    uint64_t bytes = 0;
    if (!number(blocks) || !word(":") || !number(bytes)) return false;
    amount = {static_cast<double>(blocks), static_cast<double>(bytes)};
    return blocks > 0 || bytes == 0;
  }

  std::string_view rest_;
};

// As pprof does: a block of this record's mean size had the chance 1 - e^(-size/rate) of a sample.
void unsample(Amount& amount, uint64_t rate) {
  if (rate <= 1 || amount.bytes == 0) return;
  const double chance = -std::expm1(-amount.bytes / amount.blocks / static_cast<double>(rate));
  amount = {amount.blocks / chance, amount.bytes / chance};
}

bool parse_record(std::string_view line, HeapProfile& profile) {
  Scanner scanner(line);
  HeapProfile::Record& record = profile.records.emplace_back();
  if (!scanner.usage(record.usage)) return false;
  unsample(record.usage.in_use, profile.rate);
  unsample(record.usage.allocated, profile.rate);
  while (!scanner.at_end()) {
    if (!scanner.word("0x") || !scanner.number(record.return_addresses.emplace_back(), 16)) {
      return false;
    }
  }
  return true;
}

// The first line comes without its signature, which is checked before anything more is read.
std::vector<std::string> read_lines(const std::string& path) {
  std::ifstream file(path);
  std::string start(kSignature.size(), '\0');
  if (file) file.read(start.data(), static_cast<std::streamsize>(start.size()));
  if (!file.is_open() || file.bad()) fail("cannot read {}: {}", path, std::strerror(errno));
  start.resize(file.gcount());
  if (start.empty()) fail("{} is empty", path);
  if (!kSignature.starts_with(start)) {
    fail("{} is not a heap profile: it does not begin with '{}'", path, kSignature);
  }
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(std::move(line));
  }
  if (file.bad()) fail("cannot read {}: {}", path, std::strerror(errno));
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

}  // namespace

bool is_heap_profile(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return false;
  char start[kSignature.size() + 1] = {};
  std::ifstream(path).get(start, sizeof start);
  return start == kSignature;
}

HeapProfile read_heap_profile(const std::string& path) {
  const std::vector<std::string> lines = read_lines(path);
  HeapProfile profile{path};
  if (lines.size() > 1) {
    Scanner header(lines.front());
    Usage total;
    if (!header.usage(total) || !header.word("heap_v2/") || !header.number(profile.rate)) {
      fail("{} is not a heap profile of nanozone's: line 1 does not end in '@ heap_v2/RATE'", path);
    }
  }
  if (lines.size() <= 1 || lines.back() != kLastLine) {
    fail("{} is truncated: its last line is not '{}'", path, kLastLine);
  }
  const size_t last = lines.size() - 1;
  size_t line = 1;
  for (; lines[line] != kMappingsHeading; ++line) {
    if (line == last) fail("{} is damaged: it has no line '{}'", path, kMappingsHeading);
    if (!lines[line].empty() && !parse_record(lines[line], profile)) {
      fail("{} is damaged: line {} is not 'N: BYTES [N: BYTES] @ ADDRESS...'", path, line + 1);
    }
  }
  while (++line < last) {
    if (!lines[line].empty()) profile.mappings += lines[line] + '\n';
  }
  return profile;
}

std::vector<std::string> find_process_files(const std::string& prefix) {
  namespace fs = std::filesystem;
  const std::string stem = fs::path(prefix).filename().string() + '.';
  std::multimap<uint64_t, std::string> by_pid;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(fs::absolute(prefix).parent_path(), ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(stem)) continue;
    Scanner suffix(std::string_view(name).substr(stem.size()));
    if (uint64_t pid = 0; suffix.number(pid) && suffix.at_end()) {
      by_pid.emplace(pid, prefix + name.substr(stem.size() - 1));
    }
  }
  std::vector<std::string> paths;
  paths.reserve(by_pid.size());
  for (const auto& entry : by_pid) paths.push_back(entry.second);
  return paths;
}

}  // namespace nanozone::command
