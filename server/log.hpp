#pragma once

#include <string>

namespace actors {
class EventStream;
}

namespace numberhub::server {

/// Sends spdlog's default logger to standard error, each event as exactly one line of `text` or
/// `json`. Of a flood it writes the start, and then a count.
void start_log(const std::string& level, const std::string& format);

/// Logs the actor system's log events, and its dead letters at the level `debug`.
void log_events(actors::EventStream& events);

}  // namespace numberhub::server
