#include "storage/postgres_connection.hpp"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>

#include "storage/journal.hpp"

namespace numberhub::storage::postgres {
namespace {

using namespace std::chrono_literals;
using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr auto poll_interval = 50ms;
constexpr std::size_t array_size_offset = 12;

// Plans are made once, perhaps while the tables are empty, so only index scans are left to choose.
constexpr const char* session_settings = R"(
    SET synchronous_commit = on;
    SET default_transaction_isolation = 'read committed';
    SET client_min_messages = warning;
    SET statement_timeout = 0;
    SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 1; SET tcp_keepalives_count = 5;
    SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET enable_seqscan = off; SET enable_bitmapscan = off;
    SET enable_hashjoin = off; SET enable_mergejoin = off)";

template <typename Integer>
std::string big_endian(Integer value) {
    const Integer turned = boost::endian::native_to_big(value);
    return {reinterpret_cast<const char*>(&turned), sizeof turned};
}

/// libpq's own complaint would quote the password.
void check_url(const std::string& url) {
    const bool is_database_name = url.find_first_of(":=") == std::string::npos;
    const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options{
        PQconninfoParse(url.c_str(), nullptr), PQconninfoFree};
    if (!options && !is_database_name) {
        throw StorageError(
            "PostgreSQL: the URL is malformed, or has an unknown parameter. Write it as "
            "postgresql://user:password@host/database, with %25 for a % in the password");
    }
}

}  // namespace

Array::Array(Of type) {
    // Dimensions, whether it has nulls, the type, the size, and the first index.
    for (const std::uint32_t field : {1U, 0U, static_cast<std::uint32_t>(type), 0U, 1U}) {
        bytes_ += big_endian(field);
    }
}

void Array::add(std::int64_t value) {
    add(big_endian(value));
}

void Array::add(std::string_view value) {
    bytes_ += big_endian(static_cast<std::uint32_t>(value.size()));
    bytes_ += value;
    bytes_.replace(array_size_offset, sizeof size_, big_endian(++size_));
}

std::int64_t Row::integer(int column) const {
    const auto bytes = text(column);
    return bytes.size() == sizeof(std::int64_t)
               ? boost::endian::load_big_s64(reinterpret_cast<const unsigned char*>(bytes.data()))
               : 0;
}

std::string_view Row::text(int column) const {
    return {PQgetvalue(result_, index_, column),
            static_cast<std::size_t>(PQgetlength(result_, index_, column))};
}

Connection::Connection(Settings settings)
    : settings_(std::move(settings)), connection_(nullptr, PQfinish) {}

std::size_t Connection::run(const char* statement, const std::vector<Parameter>& parameters,
                            const Visit& visit) {
    open();
    const auto [prepared, is_new] = prepared_.emplace(statement, std::to_string(prepared_.size()));
    const char* name = prepared->second.c_str();
    if (is_new) {
        require(PQsendPrepare(connection_.get(), name, statement, 0, nullptr) == 1);
        collect({});
    }
    std::vector<std::string> integers;
    integers.reserve(parameters.size());
    std::vector<const char*> values;
    std::vector<int> lengths;
    for (const Parameter& parameter : parameters) {
        const auto* integer = std::get_if<std::int64_t>(&parameter);
        const std::string_view bytes = integer != nullptr
                                           ? integers.emplace_back(big_endian(*integer))
                                           : std::get<std::string_view>(parameter);
        values.push_back(bytes.empty() ? "" : bytes.data());
        lengths.push_back(static_cast<int>(bytes.size()));
    }
    const std::vector<int> binary(parameters.size(), 1);
    require(PQsendQueryPrepared(connection_.get(), name, static_cast<int>(values.size()),
                                values.data(), lengths.data(), binary.data(), 1) == 1 &&
            PQsetSingleRowMode(connection_.get()) == 1);
    return collect(visit);
}

void Connection::run_script(const char* script) {
    open();
    require(PQsendQuery(connection_.get(), script) == 1);
    collect({});
}

void Connection::close() {
    connection_.reset();
    prepared_.clear();
    warning_.clear();
}

void Connection::await_notification(int wake, std::chrono::milliseconds time) {
    const auto take_notifications = [this] {
        bool has_any = false;
        while (PGnotify* notification = is_open() ? PQnotifies(connection_.get()) : nullptr) {
            PQfreemem(notification);
            has_any = true;
        }
        return has_any;
    };
    if (take_notifications()) {
        return;
    }
    std::array<pollfd, 2> files{{{wake, POLLIN}, {PQsocket(connection_.get()), POLLIN}}};
    poll(files.data(), files.size(), static_cast<int>(std::max(time, 0ms).count()));
    if (files[1].revents != 0 && PQconsumeInput(connection_.get()) == 0) {
        close();
    }
    take_notifications();
}

void Connection::open() {
    if (is_open()) {
        // An idle connection has input only if the server has closed it, or has a notification.
        for (int reads = 0; reads < 2 && PQstatus(connection_.get()) == CONNECTION_OK; ++reads) {
            PQconsumeInput(connection_.get());
        }
        if (PQstatus(connection_.get()) == CONNECTION_OK) {
            warning_.clear();
            return;
        }
        require(!settings_.reports_loss);
        close();
    }
    check_url(settings_.url);
    // The URL overrides what comes before it, and is overridden by what follows.
    const std::array<const char*, 6> keys{"connect_timeout",  "tcp_user_timeout",     "dbname",
                                          "application_name", "target_session_attrs", nullptr};
    const std::array<const char*, 6> values{
        "2", "5000", settings_.url.c_str(), settings_.label.c_str(), "read-write", nullptr};
    connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
    require(PQstatus(connection_.get()) == CONNECTION_OK &&
            PQsetnonblocking(connection_.get(), 1) == 0);
    PQsetNoticeProcessor(
        connection_.get(),
        [](void* warning, const char* text) { *static_cast<std::string*>(warning) = text; },
        &warning_);
    require(PQsendQuery(connection_.get(), session_settings) == 1);
    collect({});
}

std::size_t Connection::collect(const Visit& visit) {
    std::size_t rows = 0;
    while (true) {
        await_result();
        const Result result{PQgetResult(connection_.get()), PQclear};
        if (!result) {
            break;
        }
        if (const std::string error = PQresultErrorMessage(result.get()); !error.empty()) {
            fail(error);
        }
        try {
            for (int index = 0; index < PQntuples(result.get()); ++index, ++rows) {
                if (visit) {
                    visit({result.get(), index});
                }
            }
        } catch (...) {
            close();
            throw;
        }
    }
    // A commit whose wait for a standby was cancelled succeeds, with no more than a warning.
    if (!warning_.empty()) {
        fail(warning_);
    }
    return rows;
}

void Connection::await_result() {
    PGconn* connection = connection_.get();
    for (auto silence = 0ms; PQisBusy(connection) == 1;) {
        const int unsent = PQflush(connection);
        require(unsent >= 0);
        // Flushing reads too.
        if (PQisBusy(connection) == 0) {
            return;
        }
        pollfd file{PQsocket(connection), static_cast<short>(POLLIN | (unsent > 0 ? POLLOUT : 0))};
        if (poll(&file, 1, static_cast<int>(poll_interval.count())) != 0) {
            require(PQconsumeInput(connection) == 1);
            silence = 0ms;
        } else if ((silence += poll_interval) >= settings_.patience ||
                   (settings_.is_worth_waiting && !settings_.is_worth_waiting())) {
            fail("no answer in time");
        }
    }
}

void Connection::require(bool has_worked) {
    if (!has_worked) {
        fail(PQerrorMessage(connection_.get()));
    }
}

void Connection::fail(std::string_view cause) {
    auto message = fmt::format("PostgreSQL: {}", cause.substr(0, cause.find_last_not_of('\n') + 1));
    std::replace_if(
        message.begin(), message.end(), [](char one) { return one == '\n' || one == '\t'; }, ' ');
    close();
    throw StorageError(message);
}

}  // namespace numberhub::storage::postgres
