#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct pg_conn;
struct pg_result;

namespace numberhub::storage::postgres {

/// A one-dimensional array in the server's binary form.
class Array {
public:
    enum class Of : std::uint8_t { bytea = 17, bigint = 20, text = 25 };

    explicit Array(Of type);
    void add(std::int64_t value);
    void add(std::string_view value);
    [[nodiscard]] std::string_view bytes() const { return bytes_; }

private:
    std::string bytes_;
    std::uint32_t size_ = 0;
};

/// The statement casts each to its type: bigint, or text, bytea or an array for a view.
using Parameter = std::variant<std::int64_t, std::string_view>;

class Row {
public:
    Row(const pg_result* result, int index) : result_(result), index_(index) {}

    /// For a bigint. NULL reads as 0.
    [[nodiscard]] std::int64_t integer(int column) const;
    /// For text and bytea. NULL reads as empty.
    [[nodiscard]] std::string_view text(int column) const;

private:
    const pg_result* result_;
    int index_;
};

/// Runs statements for one thread at a time, each as a transaction of its own, so that a node which
/// freezes between two holds no lock. It connects when it must. After a StorageError the
/// statement's outcome is unknown.
class Connection {
public:
    using Visit = std::function<void(const Row&)>;

    struct Settings {
        std::string url;
        /// How the server lists this connection.
        std::string label;
        /// The longest silence in the middle of a statement.
        std::chrono::milliseconds patience{0};
        /// Asked while it waits. If it says no, the statement fails at once.
        std::function<bool()> is_worth_waiting;
        /// For a caller that sets up each connection: one that was lost while idle fails the next
        /// statement, instead of being replaced unseen.
        bool reports_loss = false;
    };

    explicit Connection(Settings settings);

    /// Returns the number of rows. `statement` must be a constant, as it is prepared only once.
    std::size_t run(const char* statement, const std::vector<Parameter>& parameters = {},
                    const Visit& visit = {});
    /// For several statements without parameters, which form one transaction.
    void run_script(const char* script);

    [[nodiscard]] bool is_open() const { return connection_ != nullptr; }
    void close();

    /// Returns on a notification that it listens for, when `wake` is readable, or after `time`.
    void await_notification(int wake, std::chrono::milliseconds time);

private:
    void open();
    std::size_t collect(const Visit& visit);
    void await_result();
    void require(bool has_worked);
    [[noreturn]] void fail(std::string_view cause);

    Settings settings_;
    std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
    std::map<const char*, std::string> prepared_;
    std::string warning_;
};

}  // namespace numberhub::storage::postgres
