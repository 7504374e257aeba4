#include "support/options.h"

#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <string_view>

namespace nz {

constinit Options options;

namespace {

using Text = std::string_view;

// ASCII only, since libc's locale is not set up this early.
constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_one_of(Text text, std::initializer_list<Text> words) {
  return std::ranges::any_of(
      words, [&](Text word) { return std::ranges::equal(text, word, {}, lower, lower); });
}

Text trim(Text text) {
  constexpr Text kBlank = " \t\r\n\"'";
  text.remove_prefix(std::min(text.find_first_not_of(kBlank), text.size()));
  text.remove_suffix(text.size() - (text.find_last_not_of(kBlank) + 1));
  return text;
}

bool is_off(Text text) {
  return is_one_of(text, {"0", "no", "n", "off", "false", "none", "disable", "disabled"});
}

bool parse(Text text, bool& value) {
  const bool on = is_one_of(text, {"1", "yes", "y", "on", "true", "enable", "enabled"});
  if (!on && !is_off(text)) return false;
  value = on;
  return true;
}

bool parse(Text text, StatisticsFormat& value) {
  const bool json = is_one_of(text, {"json"});
  bool on = true;
  if (!json && !is_one_of(text, {"text"}) && !parse(text, on)) return false;
  value = json ? StatisticsFormat::kJson : on ? StatisticsFormat::kText : StatisticsFormat::kNone;
  return true;
}

// A number with an optional fraction and an optional unit of `base` to a power: 512M, 1.5 GiB.
bool parse_number(Text text, size_t base, size_t& value) {
  double number = 0;
  double divisor = 1;
  bool has_digits = false;
  for (bool in_fraction = false; !text.empty(); text.remove_prefix(1)) {
    if (text[0] == '.' && !in_fraction) {
      in_fraction = true;
      continue;
    }
    if (!is_digit(text[0])) break;
    number = number * 10 + (text[0] - '0');
    divisor *= in_fraction ? 10 : 1;
    has_digits = true;
  }
  text = trim(text);
  const size_t power = text.empty() ? 0 : Text("kmgt").find(lower(text[0])) + 1;
  if (power != 0) text.remove_prefix(1);
  const bool known_unit =
      power ? is_one_of(text, {"", "b", "i", "ib"}) : is_one_of(text, {"", "b"});
  for (size_t i = 0; i < power; ++i) number *= static_cast<double>(base);
  number /= divisor;
  if (!has_digits || !known_unit || !(number < 0x1p63) || (number > 0 && number < 1)) return false;
  value = static_cast<size_t>(number);
  return true;
}

struct Option {
  const char* name;
  const char* takes;
  const char* fallback;
  const char* effect;
  // `raw` is the value as typed.
  bool (*set)(Options& into, const char* raw);
};

template <auto kMember>
bool set_word(Options& into, const char* raw) {
  return parse(trim(raw), into.*kMember);
}

template <auto kMember, size_t kBase, size_t kLeast = 0>
bool set_number(Options& into, const char* raw) {
  size_t value = 0;
  const Text text = trim(raw);
  const bool none = is_off(text) || is_one_of(text, {"unlimited"});
  if ((!none && !parse_number(text, kBase, value)) || value + 1 <= kLeast) return false;
  into.*kMember = value;
  return true;
}

template <auto kMember>
bool set_path(Options& into, const char* raw) {
  const bool is_default =
      is_off(trim(raw)) || (kMember == &Options::log_file && trim(raw) == "stderr");
  into.*kMember = is_default ? nullptr : raw;
  return true;
}

constexpr char kSwitch[] = "on or off";
constexpr char kSize[] = "a size";
constexpr char kCount[] = "a count";
constexpr char kPath[] = "a path";

constexpr Option kTable[] = {
    {"MallocHelp", kSwitch, "off", "Prints this table.", set_word<&Options::help>},
    {"MallocLogFile", kPath, "stderr", "Appends reports to this file.",
     set_path<&Options::log_file>},
    {"MallocNanoZone", kSwitch, "on", "Off sends every request to the helper zone.",
     set_word<&Options::nano_zone>},
    {"MallocSpaceEfficient", kSwitch, "off",
     "Trades speed for footprint: no huge pages, small caches, free pages released early.",
     set_word<&Options::space_efficient>},
    {"MallocLimit", kSize, "none",
     "Refuses allocations that would take the bytes in use past this.",
     set_number<&Options::limit, KiB>},
    {"MallocErrorAbort", kSwitch, "off", "Aborts when an allocation fails.",
     set_word<&Options::error_abort>},
    {"MallocScribble", kSwitch, "off", "Fills new blocks with 0xAA and freed ones with 0x55.",
     set_word<&Options::scribble>},
    {"MallocZeroOnFree", kSwitch, "off", "Clears freed blocks.", set_word<&Options::zero_on_free>},
    {"MallocGuardEdges", kSwitch, "off", "Puts an inaccessible page around each block over 32 KiB.",
     set_word<&Options::guard_edges>},
    {"MallocCheckHeapStart", kCount, "none", "Checks the heap after this many calls.",
     set_number<&Options::check_heap_start, 1000>},
    {"MallocCheckHeapEach", "a count above 0", "1000",
     "Checks it again every so many calls after that.",
     set_number<&Options::check_heap_each, 1000, 1>},
    {"MallocStackLogging", kSwitch, "off",
     "Keeps each live block's allocation stack, for `malloc_zone_print_ptr_info`.",
     set_word<&Options::stack_logging>},
    {"MallocStats", "on, off, text or json", "off", "Prints statistics at exit.",
     set_word<&Options::statistics>},
    {"MallocProfile", kPath, "none", "Samples allocations and writes a heap profile to PATH.PID.",
     set_path<&Options::profile>},
    {"MallocProfileRate", "a size above 0", "2M",
     "The mean number of bytes between samples; 1 takes all.",
     set_number<&Options::profile_rate, KiB, 1>},
    {"MallocLeaks", kSwitch, "off", "Reports unreachable blocks at exit.",
     set_word<&Options::leaks>},
    {"MallocLeaksFile", kPath, "none", "Writes that report to PATH.PID, as a heap profile.",
     set_path<&Options::leaks_file>},
};

// Calls visit(option, value) for each of our variables that is set to more than blanks.
template <typename Visit>
void for_each_setting(const char* const* environment, Visit visit) {
  for (; *environment != nullptr; ++environment) {
    const char* entry = *environment;
    const char* equals = lower(entry[0]) == 'm' ? strchr(entry, '=') : nullptr;
    if (equals == nullptr || trim(equals + 1).empty()) continue;
    for (const Option& option : kTable) {
      if (is_one_of(Text(entry, equals), {option.name})) visit(option, equals + 1);
    }
  }
}

void warn_of_bad_value(const Option& option, Text value) {
  char shown[80] = {};
  std::copy_n(value.data(), std::min(value.size(), sizeof shown - 1), shown);
  Writer out;
  out.print("nanozone: %s takes %s, not ", option.name, option.takes);
  out.write_quoted(shown);
  out.print("; using the default, %s\n", option.fallback);
}

}  // namespace

Options parse_options(const char* const* environment) {
  Options parsed;
  for_each_setting(environment, [&](const Option& option, const char* value) {
    if (!option.set(parsed, value)) warn_of_bad_value(option, trim(value));
  });
  return parsed;
}

void load_options(const char* const* environment) {
  // The log comes first, since the warnings belong in it.
  for_each_setting(environment,
                   [](const Option& option, const char* value) { option.set(options, value); });
  if (options.log_file != nullptr) redirect_reports(options.log_file);
  options = parse_options(environment);
  if (!options.help) return;
  Writer out;
  describe_options(out);
}

void describe_options(Writer& out) {
  out.print("| Variable | Takes | Default | Effect |\n|---|---|---|---|\n");
  for (const Option& option : kTable) {
    out.print("| `%s` | %s | %s | %s |\n", option.name, option.takes, option.fallback,
              option.effect);
  }
}

}  // namespace nz
