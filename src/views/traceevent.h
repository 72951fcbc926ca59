#pragma once

// libtraceevent, whose older headers are not ready for C++.
extern "C" {
#include <event-parse.h>
#include <trace-seq.h>
}
