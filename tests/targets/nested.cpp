// Inlined calls in the scopes that C++ has.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#define INLINED inline __attribute__((always_inline))

volatile int sink;

namespace outer {
namespace {

struct Counter {
  INLINED void bump(int n) { sink = sink + n; }
};

}  // namespace

static INLINED void twice(int n) {
  Counter().bump(n);
  sink = sink * 2;
}

}  // namespace outer

// The linker can discard it, which leaves debug information about address 0.
int unused(std::vector<int>& numbers) {
  std::stable_sort(numbers.begin(), numbers.end());
  return numbers[0];
}

int main(int argc, char** argv) {
  std::vector<std::string> words(argv, argv + argc);
  std::sort(words.begin(), words.end(), [](auto& a, auto& b) { return a.size() < b.size(); });
  std::map<std::string, int> counts;
  for (const std::string& word : words) outer::twice(++counts[word]);
}
