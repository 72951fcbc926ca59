#pragma once

#include <span>
#include <string>

#include "hooks/summary.h"

namespace perflet::hooks {

// `text` is `full` with only the largest rows and charts of each summary.
enum class SummaryFormat { text, full, json };

// Tables and bar charts, or one JSON object with a member for each summary.
std::string to_text(std::span<const Summary> summaries, SummaryFormat format);

}  // namespace perflet::hooks
