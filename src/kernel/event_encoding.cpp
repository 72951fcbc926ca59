#include "kernel/event_encoding.h"

#include <linux/perf_event.h>
#include <strings.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace perflet::kernel {
namespace {

using Term = EventRequest::Term;

constexpr std::array config_words{&EventCode::config, &EventCode::config1, &EventCode::config2};
constexpr std::array<std::string_view, 3> config_names{"config", "config1", "config2"};

bool is_generic(const EventCode& code) {
  return code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE;
}

bool is_for_cores(const Pmu& pmu) {
  return pmu.is_hybrid || pmu.type == PERF_TYPE_RAW;
}

// A generic event says in the upper half of its number which kind of core it is for.
EventCode on_pmu(EventCode code, const Pmu& pmu) {
  if (!is_generic(code)) return {pmu.type, code.config};
  if (pmu.is_hybrid) code.config |= u64{pmu.type} << PERF_PMU_TYPE_SHIFT;
  return code;
}

// The terms that `name` stands for.
std::optional<std::vector<Term>> find_event(const Pmu& pmu, const std::string& name) {
  for (const std::string& event : pmu.events()) {
    if (strcasecmp(event.c_str(), name.c_str()) != 0) continue;

    const std::string text = pmu.read("events/" + event);
    std::vector<Term> terms;
    for (const std::string_view term : split(text, ", ")) {
      const auto [key, value] = cut(term, "=");
      terms.push_back({std::string(key), std::string(value)});
    }
    return terms;
  }
  return std::nullopt;
}

std::optional<PmuField> find_field(const Pmu& pmu, const std::string& name) {
  if (const auto* word = std::ranges::find(config_names, name); word != config_names.end()) {
    return PmuField{.word = static_cast<size_t>(word - config_names.begin())};
  }
  if (!std::ranges::contains(pmu.fields(), name)) return std::nullopt;

  const std::string format = pmu.read("format/" + name);
  const auto field = PmuField::parse(format);
  if (!field || field->word >= config_words.size()) {
    throw Error("the term `{}` of {} is not supported: its format is `{}`", name, pmu.name, format);
  }
  return field;
}

Error unknown_term(const Pmu& pmu, const std::string& name) {
  std::vector<std::string> fields = pmu.fields();
  fields.insert(fields.end(), config_names.begin(), config_names.end());
  std::vector<std::string> names = pmu.events();
  names.insert(names.end(), fields.begin(), fields.end());
  return Error("{} has no event or term `{}`", pmu.name, name)
      .note("{}", suggest(name, names))
      .note("its terms are {}", joined(fields, ", "))
      .note("`perflet list '{}/*'` shows its events", pmu.name);
}

void set_field(const Pmu& pmu, const Term& term, EventCode& code) {
  const auto field = find_field(pmu, term.key);
  if (!field) throw unknown_term(pmu, term.key);
  if (term.value == "?") throw Error::usage("this event of {} needs `{}=N`", pmu.name, term.key);

  const auto value = term.value.empty() ? u64{1} : parse_integer<u64>(term.value);
  if (!value) throw Error::usage("`{}` needs a number, not `{}`", term.key, term.value);
  if (*value > field->largest_value()) {
    throw Error::usage("`{}` is at most {:#x} on {}", term.key, field->largest_value(), pmu.name);
  }
  u64& word = code.*config_words[field->word];
  word = (word & ~field->mask) | field->place(*value);
}

// Whether `name` is an event that the PMU has, by its own name or by a generic or raw one.
bool start_from_event(const Pmu& pmu, const std::string& name, EventCode& code,
                      std::vector<Term>& terms) {
  if (auto own = find_event(pmu, name)) {
    terms = std::move(*own);
    // A hint at a rate, which -F and -c decide.
    std::erase_if(terms, [](const Term& term) { return term.key == "period"; });
    return true;
  }
  const auto known = find_named_event(name);
  const bool fits = known && (known->type == PERF_TYPE_RAW || known->type == pmu.type ||
                              (is_generic(*known) && is_for_cores(pmu)));
  if (fits) code = on_pmu(*known, pmu);
  return fits;
}

EventCode encode_terms(const Pmu& pmu, std::span<const Term> typed) {
  if (const std::string_view reason = reason_to_refuse(pmu); !reason.empty()) {
    throw Error::usage("the PMU {} is not supported", pmu.name).note("{}", reason);
  }

  EventCode code{.type = pmu.type};
  std::string event;
  std::vector<Term> terms;
  std::vector<Term> overrides;
  for (const Term& term : typed) {
    if (!term.value.empty() || find_field(pmu, term.key) ||
        !start_from_event(pmu, term.key, code, terms)) {
      overrides.push_back(term);
    } else if (const std::string other = std::exchange(event, term.key); !other.empty()) {
      throw Error::usage("`{}` and `{}` are two events; give each its own {}/.../", other, event,
                         pmu.name);
    }
  }

  // Whole words come before the fields in them.
  std::ranges::stable_partition(
      overrides, [](const Term& term) { return std::ranges::contains(config_names, term.key); });
  for (const Term& term : terms) {
    if (!std::ranges::contains(overrides, term.key, &Term::key)) set_field(pmu, term, code);
  }
  for (const Term& term : overrides) set_field(pmu, term, code);
  return code;
}

// "imc" and "uncore_imc" both stand for uncore_imc_0, uncore_imc_1 and so on.
bool is_called(const Pmu& pmu, const std::string& name) {
  if (glob_matches(name, pmu.name)) return true;

  std::string_view family = pmu.name;
  if (const size_t end = family.rfind('_');
      end != family.npos && parse_integer<u32>(family.substr(end + 1))) {
    family = family.substr(0, end);
  }
  return family == name || (remove_prefix(family, "uncore_") && family == name);
}

// As in "cpu_core/cycles/u", for an event that was typed as "cycles:u".
std::string name_on(const Pmu& pmu, const EventRequest& request, bool names_the_pmu) {
  if (request.label) return formatted("{}/{}/", pmu.name, *request.label);
  if (names_the_pmu) return pmu.name + request.suffix;

  std::string_view rest = request.suffix;
  if (remove_prefix(rest, "/")) {
    return formatted("{}/{}{}{}", pmu.name, request.name, rest.starts_with('/') ? "" : ",", rest);
  }
  remove_prefix(rest, ":");
  return formatted("{}/{}/{}", pmu.name, request.name, rest);
}

std::vector<Encoding> encode_known(const EventRequest& request, EventCode code,
                                   std::span<const Pmu> pmus) {
  std::vector<Encoding> encodings;
  for (const Pmu& pmu : pmus) {
    if (!pmu.is_hybrid || code.type == PERF_TYPE_SOFTWARE) continue;
    encodings.push_back({name_on(pmu, request, false), on_pmu(code, pmu), pmu.name, pmu.cpus});
  }
  if (encodings.empty()) encodings.push_back({request.full_name(), code});
  return encodings;
}

}  // namespace

std::vector<Encoding> encode(const EventRequest& request, std::span<const Pmu> pmus) {
  if (const auto code = find_named_event(request.name)) return encode_known(request, *code, pmus);

  std::vector<const Pmu*> chosen;
  const auto choose = [&](const auto& is_wanted) {
    for (const Pmu& pmu : pmus) {
      if (is_wanted(pmu)) chosen.push_back(&pmu);
    }
    return !chosen.empty();
  };
  const bool names_the_pmu = request.suffix.starts_with('/') &&
                             choose([&](const Pmu& pmu) { return is_called(pmu, request.name); });
  std::vector<Term> terms = request.pmu_terms;
  if (!names_the_pmu) {
    choose([&](const Pmu& pmu) { return find_event(pmu, request.name).has_value(); });
    terms.insert(terms.begin(), {request.name});
  }

  std::vector<Encoding> encodings;
  for (const Pmu* pmu : chosen) {
    const bool is_ambiguous = chosen.size() > 1 || (pmu->is_hybrid && !names_the_pmu);
    encodings.push_back({is_ambiguous ? name_on(*pmu, request, names_the_pmu) : request.full_name(),
                         encode_terms(*pmu, terms), pmu->cpus ? pmu->name : "", pmu->cpus,
                         is_for_cores(*pmu) || pmu->type == PERF_TYPE_SOFTWARE});
  }
  return encodings;
}

std::vector<std::string> encodable_names(std::span<const Pmu> pmus) {
  std::vector<std::string> names = named_events();
  for (const Pmu& pmu : pmus) {
    names.push_back(pmu.name);
    std::ranges::move(pmu.events(), std::back_inserter(names));
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

std::string_view reason_to_refuse(const Pmu& pmu) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](auto name) { return pmu.name.starts_with(name); });
  };
  if (is_one_of({"intel_pt", "intel_bts", "cs_etm", "arm_spe"})) {
    return "it writes a hardware trace, which perflet does not record";
  }
  if (is_one_of({"tracepoint", "kprobe", "uprobe"})) return "name the tracepoint or probe itself";
  if (is_one_of({"breakpoint"})) return "perflet sets no hardware breakpoints";
  return "";
}

}  // namespace perflet::kernel
