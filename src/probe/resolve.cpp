#include "probe/resolve.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "probe/program.h"
#include "probe/running_kernel.h"

namespace perflet::probe {
namespace {

bool is_integer(const Field& field) {
  return field.kind != Field::Kind::real && field.kind != Field::Kind::text;
}

// Overloads may give one name different types. The field gets one that holds both.
bool widen(Field& field, const Field& other) {
  if (field == other) return true;
  if (!is_integer(field) || !is_integer(other)) return false;

  field.size = field.kind == other.kind ? std::max(field.size, other.size) : sizeof(u64);
  field.kind = std::min(field.kind, other.kind);
  return true;
}

// The fields of all sites so far, in the order of the arguments.
class Fields {
 public:
  // Drops the optional readings that do not fit, and throws for any other.
  void add(std::vector<Site>& sites) {
    auto merged = entries_;
    for (Site& site : sites) {
      for (Action& action : site.actions) {
        std::erase_if(action.readings, [&](const Reading& reading) {
          const bool is_absent = reading.source == Reading::Source::absent;
          if (is_absent && reading.field.name != "retval") {
            left_out_.emplace(reading.field.name, cut(reading.reason, "\n").first);
          }
          return is_absent || !merge(reading, merged);
        });
      }
    }
    entries_ = std::move(merged);
  }

  void guard_signs(std::vector<Site>& sites) const {
    for (Site& site : sites) {
      for (Action& action : site.actions) {
        for (Reading& reading : action.readings) {
          const auto entry = std::ranges::find(entries_, reading.field.name, &Entry::name);
          reading.must_be_positive = entry->field.kind == Field::Kind::signed_integer &&
                                     reading.field.kind != entry->field.kind;
        }
      }
    }
  }

  void tell_of_the_rest(const Spec& spec) const {
    constexpr size_t most_shown = 5;
    for (const auto& [name, reason] : left_out_ | std::views::take(most_shown)) {
      const bool is_partial = std::ranges::contains(entries_, name, &Entry::name);
      log::info("{}: `{}` is left out{}: {}", spec.event_name(), name,
                is_partial ? " in some places" : "", reason);
    }
    if (left_out_.size() > most_shown) {
      log::info("{}: so are {} more", spec.event_name(), left_out_.size() - most_shown);
    }
  }

  std::vector<Field> in_order() {
    std::ranges::stable_sort(entries_, {}, &Entry::position);
    std::vector<Field> fields;
    fields.reserve(entries_.size());
    for (const Entry& entry : entries_) fields.push_back(entry.field);
    return fields;
  }

 private:
  struct Entry {
    const std::string& name() const { return field.name; }

    Field field;
    size_t position;
  };

  static bool merge(const Reading& reading, std::vector<Entry>& entries) {
    const auto known = std::ranges::find(entries, reading.field.name, &Entry::name);
    if (known == entries.end()) {
      entries.push_back({reading.field, reading.position});
      return true;
    }
    if (known->position == reading.position && widen(known->field, reading.field)) return true;
    if (reading.is_optional) return false;
    throw Error("its `{}` is not of the same kind as that of the functions before it",
                reading.field.name);
  }

  std::vector<Entry> entries_;
  std::map<std::string, std::string> left_out_;
};

std::string in_one_line(const Error& error) {
  std::vector<std::string_view> parts = lines(error.what());
  parts.resize(std::min<size_t>(parts.size(), 2));
  std::ranges::transform(parts, parts.begin(), trim);
  return joined(parts, ": ");
}

using Skipped = std::vector<std::pair<std::string, Error>>;

std::string listing(const Skipped& skipped) {
  constexpr size_t most_shown = 10;

  std::string text;
  for (size_t shown = 0; const auto& [name, error] : skipped) {
    if (shown++ == most_shown && !log::enabled(log::Level::verbose)) {
      return text + "\n  -v shows the rest";
    }
    const std::string reason = in_one_line(error);
    text += "\n  " + (reason.contains(name) ? reason : formatted("{}: {}", name, reason));
  }
  return text;
}

Error none_usable(const Spec& spec, const Skipped& skipped) {
  const std::string_view first = skipped[0].second.what();
  Error error = skipped.size() == 1 || skipped[0].second.exit_status() != 1
                    ? skipped[0].second
                    : Error("none of the {} functions that match can be probed so:{}",
                            skipped.size(), listing(skipped));
  if (!first.starts_with("cannot read") || spec.function.empty()) return error;

  const std::string where = spec.executable.empty() ? "--kernel" : "-x " + spec.executable;
  const bool needs_quotes = spec.function.find_first_of(" ()<>*?[&") != std::string::npos;
  return std::move(error)
      .note("{}",
            first.contains("as inlined at") ? "inlines=no; leaves out the inlined copies" : "")
      .note("`perflet list {0} {1}{2}{1}` shows what is available there", where,
            needs_quotes ? "'" : "", spec.function);
}

void mark_borrowed_traps(std::vector<Site>& sites) {
  std::set<std::pair<const binary::Executable*, u64>> seen;
  for (Site& site : sites) {
    if (site.file != nullptr && !seen.emplace(site.file, site.address).second) {
      site.trap = Site::Trap::borrowed;
    }
  }
}

std::string some_of(const std::set<std::string>& names) {
  constexpr size_t most_shown = 5;
  const std::string text = formatted("`{}`", joined(names | std::views::take(most_shown), "`, `"));
  return names.size() > most_shown ? formatted("{} and {} more", text, names.size() - most_shown)
                                   : text;
}

// Either choice has a price, which whoever has not made it should know before the run.
void tell_of_shared_functions(const Probe& probe) {
  if (probe.spec.may_share.has_value()) return;

  std::set<std::string> trapped;
  std::set<std::string> spared;
  for (const Site& site : probe.sites) {
    if (site.shared_function.empty()) continue;
    const Action& last = site.actions.back();
    if (last.role != Action::Role::escape) {
      trapped.insert(site.shared_function);
    } else if (last.lacks_values()) {
      spared.insert(site.shared_function);
    }
  }
  if (!trapped.empty()) {
    log::warning(
        "{} slows every caller of {}: its calls can end there, so those returns are trapped\n"
        "  shared=no; avoids that, and leaves the result and duration of such calls unread",
        probe.spec.event_name(), some_of(trapped));
  }
  if (!spared.empty()) {
    log::info(
        "{}: a call that ends by jumping to {} may have its result or duration unread\n"
        "  shared=yes; follows it there, which slows the other callers too",
        probe.spec.event_name(), some_of(spared));
  }
}

}  // namespace

Probe resolve(const Spec& spec, const Surroundings& surroundings) {
  const std::shared_ptr<Subject> subject = spec.executable.empty()
                                               ? open_kernel(spec, surroundings.vmlinux)
                                               : open_program(spec, surroundings.search);
  Probe probe{.spec = spec,
              .find_enumerator = std::bind_front(&Subject::find_enumerator, subject.get()),
              .owner = subject};

  const std::vector<Candidate> candidates = subject->candidates();
  Fields fields;
  Skipped skipped;
  for (const Candidate& candidate : candidates) {
    try {
      std::vector<Site> sites = candidate.place();
      fields.add(sites);
      log::verbose("{}: {} in {}", spec.event_name(), count_of(sites.size(), "site"),
                   candidate.name);
      std::ranges::move(sites, std::back_inserter(probe.sites));
    } catch (const Error& error) {
      skipped.emplace_back(candidate.name, error);
    }
    if (probe.sites.size() > Probe::most_sites) {
      throw Error("the probe has more than {} sites", Probe::most_sites)
          .note("choose fewer functions");
    }
  }

  if (skipped.size() == candidates.size()) throw none_usable(spec, skipped);
  if (!skipped.empty()) {
    log::warning("{} skips {} of the {} functions that match:{}", spec.event_name(), skipped.size(),
                 candidates.size(), listing(skipped));
  }
  if (probe.sites.empty()) throw Error("`{}` never returns", spec.function);

  fields.guard_signs(probe.sites);
  fields.tell_of_the_rest(spec);
  probe.fields = fields.in_order();
  if (probe.fields.size() > Probe::most_fields) {
    throw Error("the probe has {} arguments, and there can be {}", probe.fields.size(),
                Probe::most_fields);
  }
  mark_borrowed_traps(probe.sites);
  tell_of_shared_functions(probe);
  return probe;
}

}  // namespace perflet::probe
