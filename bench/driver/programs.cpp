// Real programs as Debian ships them, on generated input.
#include <memory>
#include <optional>
#include <random>

#include "suites.h"
#include "support/error.h"
#include "support/files.h"
#include "support/program.h"

namespace nanozone::bench {
namespace {

using namespace command;

std::string write_records(int count) {
  std::minstd_rand random;
  std::string json = "[";
  for (int id = 0; id < count; ++id) {
    const auto user = random() % 5000;
    const std::string text(random() % 120, 't');
    json += fmt::format(
        R"({}{{"id":{},"user":"user-{}","text":"{}","tags":["a{}","b{}"],"place":{{"x":{},"y":{}}}}})",
        id == 0 ? "" : ",", id, user, text, id % 97, id % 13, user % 360, id % 180);
  }
  std::string path = scratch_folder() + "/records.json";
  write_file(path, json + "]");
  return path;
}

// A faster run counts only if it gives the same result.
auto same_output_every_time() {
  return [first = std::make_shared<std::optional<size_t>>()](const std::string& output, Sample&) {
    const size_t hash = std::hash<std::string>()(output);
    if (!*first) *first = hash;
    if (hash != **first) fail("output that differs from the first run's");
  };
}

bool is_installed(const std::string& program) {
  try {
    find_program(program);
    return true;
  } catch (const Error&) {
    warn("{} is not installed, and is left out", program);
    return false;
  }
}

}  // namespace

std::vector<Job> program_jobs(const Suite&, bool quick) {
  const std::string inputs = BENCH_SOURCES "/programs/";
  const int scale = quick ? 1 : 4;
  const auto count = [scale](int quick_count) { return std::to_string(scale * quick_count); };
  const std::string records = write_records(scale * 15000);
  const std::pair<std::string, std::vector<std::string>> programs[] = {
      {"python3",
       {"env", "-u", "PYTHONUNBUFFERED", "PYTHONMALLOC=malloc", "python3", "-m", "json.tool",
        "--sort-keys", records}},
      {"perl", {"perl", inputs + "words.pl", count(6000)}},
      {"ruby", {"ruby", inputs + "orders.rb", count(6000)}},
      {"lua5.4", {"lua5.4", inputs + "queue.lua", count(150000)}},
      {"jq",
       {"jq", "-c", "group_by(.user) | map({user: .[0].user, tags: map(.tags[]) | unique})",
        records}},
      {"g++",
       {"g++", "-std=c++20", quick ? "-O0" : "-O2", "-S", "-o-",
        inputs + "../workloads/structures.cpp"}},
      {"sqlite3",
       {"sqlite3", "-bail", ":memory:", ".parameter set :rows " + count(60000),
        ".read '" + inputs + "events.sql'"}},
      {"redis-server", {inputs + "redis.sh", count(30000)}},
  };
  std::vector<Job> jobs;
  for (const auto& [name, command] : programs) {
    if (is_installed(name)) jobs.push_back({name, {.command = command}, same_output_every_time()});
  }
  return jobs;
}

}  // namespace nanozone::bench
