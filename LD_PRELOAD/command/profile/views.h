// The ways to show a profile's stacks.
#pragma once

#include <string>
#include <vector>

#include "profile/stacks.h"

namespace nanozone::command {

using Measure = Amount Usage::*;

Usage total_usage(const std::vector<Stack>& stacks);

// The `count` largest allocation sites.
std::string site_table(const std::vector<Stack>& stacks, Measure measure, size_t count);

// Every stack with blocks in use, largest first.
std::string leak_listing(std::vector<Stack> stacks);
std::string describe_exactly(const Amount& amount);

std::string flame_graph(const std::vector<Stack>& stacks, Measure measure,
                        const std::string& title);

}  // namespace nanozone::command
