#pragma once

#include <functional>
#include <span>
#include <vector>

#include "probe/argument_parser.h"
#include "probe/probe.h"

// From what the user has listed to what is read.
namespace perflet::probe {

// Throws if the value has no location, or is not something that a sample can hold.
Reading reading_of(const Value& value, const Argument& argument);

// What a function returns, if nothing says what it is.
binary::Variable untyped_result();

// For a Frame at a return.
constexpr std::string_view return_hint =
    "a function's variables are gone when it returns; %call keeps them from its entry";

using ReadArgument = std::function<Reading(const Argument&)>;

// Reads each argument, and for `$params` and `$vars` each variable of `frame`, with `read`. An
// error says which it was and what else there is. `place` is as in "handle in ./server".
std::vector<Reading> read_all(std::span<const Argument> arguments, const Frame& frame,
                              std::string_view place, const ReadArgument& read);

// The same, from the frame as it is.
std::vector<Reading> read_all(std::span<const Argument> arguments, const Frame& frame,
                              std::string_view place);

// The arguments of a Spec by when they are read, with those that go without saying.
struct TimedArguments {
  explicit TimedArguments(const Spec& spec);

  std::vector<Argument> on_arrival;
  std::vector<Argument> on_return;
};

}  // namespace perflet::probe
