#include "server/log.hpp"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <array>
#include <iterator>

#include "actors/event_stream.hpp"

namespace numberhub::server {
namespace {

/// The message with its control characters escaped, so that a user's text cannot forge a line.
class OneLine final : public spdlog::custom_flag_formatter {
public:
    void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
                spdlog::memory_buf_t& line) override {
        for (const char c : message.payload) {
            if (const auto byte = static_cast<unsigned char>(c); byte < 0x20 || byte == 0x7f) {
                fmt::format_to(std::back_inserter(line), "\\x{:02x}", byte);
            } else {
                line.push_back(c);
            }
        }
    }

    [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
        return std::make_unique<OneLine>();
    }
};

}  // namespace

void start_log(const std::string& level) {
    auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
    formatter->add_flag<OneLine>('*').set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %*");
    auto logger =
        std::make_shared<spdlog::logger>("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    logger->set_formatter(std::move(formatter));
    logger->set_level(spdlog::level::from_str(level));
    spdlog::set_default_logger(std::move(logger));
}

void log_events(actors::EventStream& events) {
    events.subscribe<actors::LogEvent>([](const actors::LogEvent& event) {
        static constexpr std::array levels{spdlog::level::debug, spdlog::level::info,
                                           spdlog::level::warn, spdlog::level::err};
        spdlog::log(levels.at(static_cast<std::size_t>(event.level)), "{}: {}", event.source,
                    event.text);
    });
    events.subscribe<actors::DeadLetter>([](const actors::DeadLetter& letter) {
        spdlog::debug("dead letter {} for {}: {}", letter.subject, letter.recipient, letter.reason);
    });
}

}  // namespace numberhub::server
