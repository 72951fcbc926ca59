// Takes arbitrary bytes as a program, lists its functions and markers, and plans probes on them.
#include "base/fuzzing.h"
#include "listing/program.h"
#include "probe/resolve.h"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  using namespace perflet;
  const fuzzing::InputFile file({data, size});

  fuzzing::tolerate([&] { listing::program_points(file.path(), {.is_verbose = true}); });
  for (const char* point :
       {"all=* $params", "all=*%call $retval", "handle req->len req->path:string",
        "line=seed.c:30 $vars", "mark=%shop:sale"}) {
    const probe::Spec spec = probe::Spec::parse(formatted("exec={};{}", file.path(), point));
    fuzzing::tolerate([&] { probe::resolve(spec, {}); });
  }
  return 0;
}
