#include "server/remote/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <iostream>
#include <stdexcept>
#include <utility>

#include "server/quoting.hpp"

namespace numberhub::server::remote {
namespace {

using std::chrono::milliseconds;

/// Each of these two gives an absent value as "".
struct AsText {
    std::string operator()(std::monostate /*absent*/) const { return ""; }
    std::string operator()(const std::string& text) const { return printable(text); }
    std::string operator()(std::uint64_t number) const { return std::to_string(number); }
    std::string operator()(bool flag) const { return flag ? "yes" : "no"; }
    std::string operator()(Share share) const { return fmt::format("{:.1f}%", share.of_one * 100); }

    std::string operator()(milliseconds time) const {
        const auto seconds = time.count() / 1000;
        const auto minutes = seconds / 60;
        const auto hours = minutes / 60;
        if (hours >= 24) {
            return fmt::format("{}d{:02}h", hours / 24, hours % 24);
        }
        if (hours > 0) {
            return fmt::format("{}h{:02}m", hours, minutes % 60);
        }
        return minutes > 0 ? fmt::format("{}m{:02}s", minutes, seconds % 60)
                           : fmt::format("{}.{}s", seconds, time.count() % 1000 / 100);
    }

    std::string operator()(const std::vector<std::uint32_t>& numbers) const {
        return fmt::to_string(fmt::join(numbers, ","));
    }

    std::string operator()(const std::vector<std::string>& texts) const {
        std::string list;
        for (const auto& text : texts) {
            list += (list.empty() ? "" : ",") + (text.empty() ? "-" : printable(text));
        }
        return list;
    }
};

struct AsJson {
    std::string operator()(std::monostate /*absent*/) const { return ""; }
    std::string operator()(std::uint64_t number) const { return std::to_string(number); }
    std::string operator()(bool flag) const { return flag ? "true" : "false"; }
    std::string operator()(Share share) const { return fmt::to_string(share.of_one); }
    std::string operator()(milliseconds time) const { return std::to_string(time.count()); }

    std::string operator()(const std::string& text) const {
        return text.empty() ? "" : json_string(text);
    }

    std::string operator()(const std::vector<std::uint32_t>& numbers) const {
        return numbers.empty() ? "" : fmt::format("[{}]", fmt::join(numbers, ","));
    }

    std::string operator()(const std::vector<std::string>& texts) const {
        std::string list;
        for (const auto& text : texts) {
            list += (list.empty() ? "[" : ",") + (text.empty() ? "null" : json_string(text));
        }
        return list.empty() ? "" : list + "]";
    }
};

std::string json_line(const Row& row) {
    std::string line = "{";
    for (const auto& [name, value] : row) {
        if (const auto json = std::visit(AsJson{}, value); !json.empty()) {
            line += fmt::format("{}\"{}{}\":{}", line.size() > 1 ? "," : "", name,
                                std::holds_alternative<milliseconds>(value) ? "_ms" : "", json);
        }
    }
    return line + "}\n";
}

std::string heading(std::string_view name) {
    std::string capitals(name);
    for (char& letter : capitals) {
        letter = static_cast<char>(std::toupper(letter));
    }
    return capitals;
}

}  // namespace

void print(const std::string& text) {
    if (!(std::cout << text << std::flush)) {
        throw std::runtime_error("cannot write to standard output");
    }
}

void print_line(const Row& row, bool as_json) {
    if (as_json) {
        return print(json_line(row));
    }
    std::string line;
    for (const auto& [name, value] : row) {
        if (const auto text = std::visit(AsText{}, value); !text.empty()) {
            line += fmt::format("{}{}={}", line.empty() ? "" : " ", name, text);
        }
    }
    print(line + "\n");
}

void Table::add(const Row& row) {
    if (as_json_) {
        json_ += json_line(row);
        return;
    }
    if (widths_.empty()) {
        widths_.resize(row.size());
        std::vector<std::string> headings;
        for (const Field& field : row) {
            headings.push_back(heading(field.name));
        }
        add_cells(std::move(headings));
    }
    std::vector<std::string> cells;
    for (const Field& field : row) {
        const auto text = std::visit(AsText{}, field.value);
        cells.push_back(text.empty() ? "-" : text);
    }
    add_cells(std::move(cells));
}

void Table::add_cells(std::vector<std::string> cells) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
        // No text is wider than it has bytes, and fmt pads by what it shows.
        widths_[column] = std::max(widths_[column], cells[column].size());
    }
    lines_.push_back(std::move(cells));
}

void Table::flush() {
    std::string text = std::exchange(json_, {});
    for (const auto& cells : std::exchange(lines_, {})) {
        for (std::size_t column = 0; column + 1 < cells.size(); ++column) {
            text += fmt::format("{:<{}}  ", cells[column], widths_[column]);
        }
        text += cells.back() + "\n";
    }
    print(text);
}

}  // namespace numberhub::server::remote
