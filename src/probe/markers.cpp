#include "probe/markers.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "binary/dwarf_declarations.h"
#include "binary/usdt.h"
#include "probe/arguments.h"
#include "probe/site_list.h"

namespace perflet::probe {
namespace {

using binary::Executable;
using binary::Expression;
using binary::Marker;

// In a new process, the kernel raises a semaphore in the first writable mapping of its page, which
// may be another segment's. It lowers the right one, once for each mapping of the marker's page.
void mend_semaphore(const Marker& marker, const Executable& file, SiteList& sites) {
  const auto is_writable = [](const GElf_Phdr& segment) { return (segment.p_flags & PF_W) != 0; };
  const std::vector<GElf_Phdr> mappings = file.mappings_of(marker.semaphore);
  const auto first = std::ranges::find_if(mappings, is_writable);
  if (first == mappings.end() || marker.semaphore - first->p_vaddr < first->p_filesz ||
      file.start() == 0) {
    return;
  }

  for (const GElf_Phdr& segment : file.mappings_of(marker.address)) {
    if (is_writable(segment)) continue;
    sites.add(file, file.start(),
              {.role = Action::Role::raise, .semaphore = Expression::address(marker.semaphore)});
  }
}

std::vector<Site> sites_of(std::span<const Marker> markers, const Spec& spec,
                           const Executable& file, const binary::Declarations& symbols) {
  // Opening the debug information can take long, and only types and globals need it.
  std::optional<binary::DwarfDeclarations> typed;
  if (!spec.arguments.empty() && file.debug_info() != nullptr) {
    typed.emplace(*file.debug_info(), nullptr, &symbols);
  }

  const TimedArguments arguments(spec);
  SiteList sites;
  for (const Marker& marker : markers) {
    const Frame frame{.variables = arguments_of(marker, file),
                      .declarations = typed ? &*typed : &symbols};
    const Action action{.readings = read_all(arguments.on_arrival, frame,
                                             formatted("{} in {}", marker.name, spec.executable)),
                        .shown_address = Expression::reg(binary::x86_64::rip)};
    sites.add(file, marker.address, action).semaphore = marker.semaphore;
    if (marker.semaphore != 0) mend_semaphore(marker, file, sites);
  }
  return sites.release();
}

}  // namespace

std::vector<Candidate> marker_candidates(const Spec& spec, const Executable& file,
                                         const binary::Declarations& symbols) {
  std::map<std::string, std::vector<Marker>> by_name;
  for (Marker& marker : binary::markers_in(file)) by_name[marker.name].push_back(std::move(marker));

  std::vector<std::string> names;
  std::vector<Candidate> all;
  for (const auto& [name, markers] : by_name) {
    names.push_back(name);
    if (!glob_matches(spec.marker, name)) continue;
    all.push_back({name, [&, places = markers] { return sites_of(places, spec, file, symbols); }});
  }
  if (!all.empty()) return all;
  throw Error("{} has no USDT marker `{}`", spec.executable, spec.marker)
      .note("{}",
            names.empty() ? "it has none at all" : formatted("it has {}", joined(names, ", ")));
}

}  // namespace perflet::probe
