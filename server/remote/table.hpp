#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace numberhub::server::remote {

struct Share {
    double of_one = 0;
};

/// An empty text or list is an absent value.
using Value =
    std::variant<std::monostate, std::string, std::uint64_t, bool, Share, std::chrono::milliseconds,
                 std::vector<std::uint32_t>, std::vector<std::string>>;

struct Field {
    std::string_view name;
    Value value;
};

using Row = std::vector<Field>;

/// Writes to standard output at once, or throws.
void print(const std::string& text);

/// One line with the fields that are present: a JSON object, or else NAME=VALUE for each.
void print_line(const Row& row, bool as_json);

/// Rows with the same fields: in columns under a heading, or else a JSON object a line.
class Table {
public:
    explicit Table(bool as_json) : as_json_(as_json) {}

    void add(const Row& row);
    /// Prints the rows added so far. Later ones go on under the same heading.
    void flush();

private:
    void add_cells(std::vector<std::string> cells);

    bool as_json_;
    std::string json_;
    std::vector<std::vector<std::string>> lines_;
    std::vector<std::size_t> widths_;
};

}  // namespace numberhub::server::remote
