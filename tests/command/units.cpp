#include <cmath>
#include <numeric>
#include <random>

#include "engine/comparison.h"
#include "profile/views.h"
#include "support/catch.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace nanozone::command {
namespace {

Estimate estimate_of_one_to(int count) {
  std::vector<double> values(count);
  std::iota(values.rbegin(), values.rend(), 1);
  return estimate(values);
}

HeapProfile read_text(const std::string& text) {
  const ScratchFile file;
  write_file(file.path(), text);
  return read_heap_profile(file.path());
}

const std::string kProfile =
    "heap profile: 3: 1048640 [5: 3145792] @ heap_v2/524288\n"
    "1: 1048576 [3: 3145728] @ 0x1001 0x2001\n"
    "     2:       64 [     2:       64] @ 0x3001\n"
    "\nMAPPED_LIBRARIES:\n# end\n";

TEST_CASE("intervals are those of the sign test's tables") {
  const auto [count, low] = GENERATE(std::pair(6, 1), std::pair(8, 1), std::pair(9, 2),
                                     std::pair(20, 6), std::pair(100, 40), std::pair(10000, 4902));
  const Estimate result = estimate_of_one_to(count);
  CHECK(result.median == (count + 1) / 2.0);
  CHECK(result.low == low);
  CHECK(result.high == count + 1 - low);
  CHECK(result.differs_from(0));
  CHECK_FALSE(estimate_of_one_to(5).differs_from(0));
}

TEST_CASE("noise on a drifting machine is seldom called a difference, and a real one is") {
  std::mt19937 random(1);
  std::lognormal_distribution<double> noise(0, 0.02);
  int false_alarms = 0;
  int found = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    Series baseline;
    Series same;
    Series slower;
    for (int drift = 1; drift <= 10; ++drift) {
      baseline.samples.push_back({drift * noise(random)});
      same.samples.push_back({drift * noise(random)});
      slower.samples.push_back({drift * noise(random) * 1.1});
    }
    false_alarms += same.ratio_to(baseline, &Sample::seconds).differs_from(1);
    found += slower.ratio_to(baseline, &Sample::seconds).differs_from(1);
  }
  CHECK(false_alarms <= 50);
  CHECK(found >= 990);
}

TEST_CASE("sizes are read as people type them") {
  for (const char* text :
       {"512M", "512m", " 512 MiB ", "512MB", "0.5G", ".5g", "524288k", "536870912"}) {
    CHECK(parse_size(text) == uint64_t{512} << 20);
  }
  for (const char* text : {"", "M", ".", "0", "-1M", "1X", "1 M M", "1e3", "1iB", "99999999999T"}) {
    CHECK_FALSE(parse_size(text).has_value());
  }
}

TEST_CASE("figures and text are fit to print") {
  CHECK(format_seconds(0.0015) == "1.50 ms");
  CHECK(format_seconds(0.99999) == "1.00 s");
  CHECK(format_bytes(48) == "48 B");
  CHECK(format_bytes(12.34 * (1 << 20)) == "12.3 MiB");
  CHECK(printable("größe\033[2J\xff\xef\xbf\xbf") == "größe?[2J??");
  CHECK(shorten("ääääää", 5) == "äää..");
  CHECK(quote_command({"echo", "it's", ""}) == R"(echo 'it'\''s' '')");
}

TEST_CASE("samples are scaled up as pprof scales them") {
  const HeapProfile profile = read_text(kProfile);
  REQUIRE(profile.records.size() == 2);
  CHECK(profile.records[0].return_addresses == std::vector<uint64_t>{0x1001, 0x2001});
  CHECK(std::lround(profile.records[0].usage.in_use.bytes) == 1212697);
  CHECK(std::lround(profile.records[0].usage.allocated.bytes) == 3638090);
  CHECK(std::lround(profile.records[1].usage.in_use.blocks) == 32769);
}

TEST_CASE("a profile that is cut anywhere is refused") {
  for (size_t length = 0; length + 1 < kProfile.size(); ++length) {
    CHECK_THROWS_AS(read_text(kProfile.substr(0, length)), Error);
  }
}

TEST_CASE("a profile with any byte changed is read or refused") {
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::string text = kProfile;
    text[random() % text.size()] = "0 9:[]@x\n\xff"[random() % 10];
    try {
      const std::string picture = flame_graph(symbolize(read_text(text)), &Usage::in_use, "");
      CHECK(picture.find("nan") == std::string::npos);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 250);
}

TEST_CASE("a flame graph adds up the stacks that share a caller") {
  const auto stack = [](double bytes, const std::vector<std::string>& functions) {
    Stack result{{.in_use = {1, bytes}, .allocated = {}}, {}};
    for (const auto& name : functions) {
      result.frames.push_back(std::make_shared<Frame>(Frame{name, "", false}));
    }
    return result;
  };
  const std::string picture = flame_graph(
      {stack(100, {"f<int>", "main"}), stack(200, {"f<int>", "worker"}), stack(100, {"main"})},
      &Usage::in_use, "title");
  for (const char* tooltip : {"main (200 B, 50.0%)", "worker (200 B, 50.0%)",
                              "f&lt;int&gt; (100 B, 25.0%)", "f&lt;int&gt; (200 B, 50.0%)"}) {
    CHECK(picture.find(tooltip) != std::string::npos);
  }
}

}  // namespace
}  // namespace nanozone::command
