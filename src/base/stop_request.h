#pragma once

namespace perflet {

// For a program that blocks SIGINT, SIGTERM and SIGHUP and takes them when it is ready: it calls
// this on taking one, so that a thread that waits for something else can still find out.
void note_stop_request();

// Whether one of those signals has been taken, or is waiting to be.
bool is_stop_requested();

}  // namespace perflet
