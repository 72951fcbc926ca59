#pragma once

#include <span>
#include <string>
#include <vector>

#include "probe/filter.h"
#include "probe/filter_tokens.h"
#include "probe/glob_automaton.h"

namespace perflet::probe {

// A filter in plain C, given the functions of filter_prelude.bpf.c.
struct FilterTranslation {
  // It calls the fields `$NAME`, which nothing else in C is called, and the globs `glob_INDEX`.
  std::string expression;
  std::vector<GlobAutomaton> globs;
};

FilterTranslation translate_filter(std::span<const FilterToken> tokens,
                                   std::span<const Field> fields,
                                   const FindEnumerator& find_enumerator);

}  // namespace perflet::probe
