#pragma once

#include "stacks/profile.h"
#include "stacks/recorded_calls.h"

// Which frames are one function to the user.
namespace perflet::stacks {

// "parse app.js:4" for V8's "LazyCompile:*parse app.js:4", which is only one of its compilations.
std::string_view without_tier(std::string_view name);

// Whether `wanted` is a glob that matches the name, or else whole words of it. Parameters do not
// count, so `Server`, `handle` and `Server::handle` all mean "net::Server::handle(Request&)".
bool names_function(const std::string& wanted, std::string_view name);

// Leaves only the samples that have one of those functions in their stacks, or fall in one of
// `calls`. Tells the user of a name that means no function, or several.
void keep_samples_under(std::span<const std::string> functions, const RecordedCalls& calls,
                        Profile& profile);

}  // namespace perflet::stacks
