#include "server/log.hpp"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <array>
#include <chrono>
#include <iterator>
#include <map>
#include <mutex>
#include <utility>

#include "actors/event_stream.hpp"
#include "server/quoting.hpp"

namespace numberhub::server {
namespace {

constexpr std::size_t lines_a_second = 100;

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

class JsonMessage final : public spdlog::custom_flag_formatter {
public:
    void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
                spdlog::memory_buf_t& line) override {
        line.append(json_string({message.payload.data(), message.payload.size()}));
    }

    [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
        return std::make_unique<JsonMessage>();
    }
};

/// Each logger has an allowance for each level, so that a flood hides only its own kind of line.
class RationedSink final : public spdlog::sinks::base_sink<std::mutex> {
public:
    explicit RationedSink(std::unique_ptr<spdlog::formatter> formatter) {
        output_.set_formatter(std::move(formatter));
    }

private:
    struct Allowance {
        std::chrono::steady_clock::time_point ends;
        std::size_t left = 0;
        std::size_t dropped = 0;
    };

    void sink_it_(const spdlog::details::log_msg& message) override {
        Allowance& allowance = allowances_[{fmt::to_string(message.logger_name), message.level}];
        if (const auto now = std::chrono::steady_clock::now(); now >= allowance.ends) {
            allowance.ends = now + std::chrono::seconds(1);
            allowance.left = lines_a_second;
        }
        if (allowance.left == 0) {
            ++allowance.dropped;
            return;
        }
        --allowance.left;
        flush_();
        output_.log(message);
    }

    void flush_() override {
        for (auto& [kind, allowance] : allowances_) {
            if (const auto count = std::exchange(allowance.dropped, 0); count > 0) {
                output_.log({"", kind.second,
                             fmt::format("left out {} lines of this level, past {} a second", count,
                                         lines_a_second)});
            }
        }
    }

    spdlog::sinks::stderr_sink_st output_;
    std::map<std::pair<std::string, spdlog::level::level_enum>, Allowance> allowances_;
};

}  // namespace

void start_log(const std::string& level, const std::string& format) {
    auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
    if (format == "json") {
        formatter->add_flag<JsonMessage>('*').set_pattern(
            R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%*})");
    } else {
        formatter->add_flag<OneLine>('*').set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %*");
    }
    auto logger =
        std::make_shared<spdlog::logger>("", std::make_shared<RationedSink>(std::move(formatter)));
    logger->set_level(spdlog::level::from_str(level));
    spdlog::set_default_logger(std::move(logger));
}

void log_events(actors::EventStream& events) {
    const auto logger = spdlog::default_logger()->clone("actors");
    events.subscribe<actors::LogEvent>([logger](const actors::LogEvent& event) {
        static constexpr std::array levels{spdlog::level::debug, spdlog::level::info,
                                           spdlog::level::warn, spdlog::level::err};
        logger->log(levels.at(static_cast<std::size_t>(event.level)), "{}: {}", event.source,
                    event.text);
    });
    events.subscribe<actors::DeadLetter>([logger](const actors::DeadLetter& letter) {
        logger->debug("dead letter {} for {}: {}", letter.subject, letter.recipient, letter.reason);
    });
}

}  // namespace numberhub::server
