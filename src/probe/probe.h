#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/executable.h"
#include "binary/x86_64.h"
#include "probe/field.h"
#include "probe/filter.h"
#include "probe/spec.h"

namespace perflet::probe {

// How one field gets its value at one place.
struct Reading {
  enum class Source {
    expression,  // For text, it is the address.
    duration,
    nowhere,   // It counts as a failed read.
    unwanted,  // The same, but nothing uses it, so it is no failure.
    absent,    // An optional one that cannot be read. A resolved probe has none.
  };

  bool operator==(const Reading&) const = default;

  Field field;
  Source source = Source::expression;
  binary::Expression value;

  // For text that no NUL need end.
  std::optional<binary::Expression> length;

  // It is unsigned, and shares a field with signed ones, which cannot hold its upper half.
  bool must_be_positive = false;

  // Why it is absent.
  std::string reason;

  // As in Argument.
  size_t position = 0;
  bool is_optional = false;
};

// One thing to do when a thread comes to a site.
struct Action {
  enum class Role {
    hit,     // Read, and fire.
    entry,   // Read, and keep that for the call's exit.
    exit,    // If the call's entry was seen: read the rest, and fire.
    escape,  // The same, at a jump that is the last that will be seen of the call.
    loop,    // Note that the thread's next arrival at the function's start is no new call.
    raise,   // Add to a marker's semaphore, where the kernel would miss it.
  };

  // Applies `replace` to the leaves of all that may hold an address of the file.
  void change_expressions(
      const std::function<binary::Expression(const binary::Expression&)>& replace);

  bool fires() const { return role == Role::hit || role == Role::exit || role == Role::escape; }
  bool lacks_values() const;
  bool operator==(const Action&) const = default;

  Role role = Role::hit;
  std::vector<Reading> readings;

  // Nothing is done if this is 0, or if the call will return to one of these.
  std::optional<binary::Expression> condition;
  std::vector<binary::Expression> unless_returning_to;

  // The address that the sample shows. For a kretprobe, only the kernel can tell.
  std::optional<binary::Expression> shown_address;
  std::optional<binary::Expression> return_address;

  binary::Expression semaphore;

  // These pair a call's actions. A tail call shares its caller's identity, but not its number.
  binary::x86_64::CallIdentity call;
  u32 function = 0;
  bool follows_loops = false;
};

// One instruction with a probe on it.
struct Site {
  enum class Trap {
    plain,
    stepped,   // The kernel takes a second one to get past the instruction.
    borrowed,  // An earlier site is on the same instruction, and one trap serves both.
  };

  // Null in the kernel.
  const binary::Executable* file = nullptr;
  u64 address = 0;
  u64 semaphore = 0;

  // In the kernel: what its definition says and what messages do, and whether it is a kretprobe.
  std::string kernel_place;
  std::string kernel_label;
  bool is_kernel_return = false;

  Trap trap = Trap::plain;

  // A function that others call too, which the site is a return of, or else a jump to.
  std::string shared_function;

  // At most the last of them fires.
  std::vector<Action> actions;
};

// What a Spec comes to on this machine.
struct Probe {
  static constexpr size_t most_fields = 32;
  static constexpr size_t most_sites = 20'000;

  bool is_in_kernel() const { return spec.executable.empty(); }

  Spec spec;
  std::vector<Field> fields;
  std::vector<Site> sites;
  FindEnumerator find_enumerator;

  // Keeps alive what the sites and that function refer to.
  std::shared_ptr<const void> owner;
};

}  // namespace perflet::probe
