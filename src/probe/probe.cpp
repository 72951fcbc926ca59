#include "probe/probe.h"

#include <algorithm>

namespace perflet::probe {

void Action::change_expressions(
    const std::function<binary::Expression(const binary::Expression&)>& replace) {
  const auto change = [&](binary::Expression& expression) {
    expression = expression.substitute(replace);
  };
  for (Reading& reading : readings) {
    change(reading.value);
    if (reading.length) change(*reading.length);
  }
  for (binary::Expression& address : unless_returning_to) change(address);
  change(semaphore);
  if (condition) change(*condition);
  if (shown_address) change(*shown_address);
}

bool Action::lacks_values() const {
  return std::ranges::contains(readings, Reading::Source::nowhere, &Reading::source);
}

}  // namespace perflet::probe
