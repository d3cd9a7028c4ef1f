#include <fmt/format.h>

#include <charconv>
#include <stdexcept>

#include "benchmarks/load/protocol.hpp"

namespace numberhub::load {
namespace {

// The least that does a zone's job: a list of free numbers, a hash each way for look-ups, and a
// count of changes. A repeat gets its old number, and a bundle applies whole or not at all.
constexpr std::string_view register_one = R"(
local number = redis.call('HGET', 'nhb:o', ARGV[1])
if number then return number end
number = redis.call('LPOP', 'nhb:f')
if not number then return redis.error_reply('exhausted') end
redis.call('HSET', 'nhb:o', ARGV[1], number)
redis.call('HSET', 'nhb:n', number, ARGV[1])
redis.call('INCR', 'nhb:s')
return number
)";

constexpr std::string_view unregister_one = R"(
local number = redis.call('HGET', 'nhb:o', ARGV[1])
if not number then return 0 end
redis.call('HDEL', 'nhb:o', ARGV[1])
redis.call('HDEL', 'nhb:n', number)
redis.call('RPUSH', 'nhb:f', number)
redis.call('INCR', 'nhb:s')
return 1
)";

constexpr std::string_view register_bundle = R"(
local keys = ARGV
local numbers = redis.call('HMGET', 'nhb:o', unpack(keys))
local wanted = 0
for i = 1, #keys do
  if not numbers[i] then wanted = wanted + 1 end
end
if wanted == 0 then return numbers end
if redis.call('LLEN', 'nhb:f') < wanted then return redis.error_reply('exhausted') end
local drawn = redis.call('LPOP', 'nhb:f', wanted)
local by_object, by_number, used = {}, {}, 0
for i = 1, #keys do
  if not numbers[i] then
    used = used + 1
    local key, number = keys[i], drawn[used]
    numbers[i] = number
    by_object[2 * used - 1] = key
    by_object[2 * used] = number
    by_number[2 * used - 1] = number
    by_number[2 * used] = key
  end
end
redis.call('HSET', 'nhb:o', unpack(by_object))
redis.call('HSET', 'nhb:n', unpack(by_number))
redis.call('INCR', 'nhb:s')
return numbers
)";

constexpr std::string_view unregister_bundle = R"(
local numbers = redis.call('HMGET', 'nhb:o', unpack(ARGV))
local held, count = {}, 0
for i = 1, #numbers do
  if numbers[i] then
    count = count + 1
    held[count] = numbers[i]
  end
end
if count == 0 then return 0 end
redis.call('HDEL', 'nhb:o', unpack(ARGV))
redis.call('HDEL', 'nhb:n', unpack(held))
redis.call('RPUSH', 'nhb:f', unpack(held))
redis.call('INCR', 'nhb:s')
return count
)";

constexpr std::string_view reset = R"(
redis.call('DEL', 'nhb:o', 'nhb:n', 'nhb:f', 'nhb:s')
for number = 1, tonumber(ARGV[2]) do redis.call(ARGV[1], 'nhb:f', number) end
return 0
)";

void write_count(char kind, std::size_t count, std::string& output) {
    const fmt::format_int digits(count);
    output += kind;
    output.append(digits.data(), digits.size());
    output += "\r\n";
}

void write_words(std::initializer_list<std::string_view> words, std::string& output) {
    for (const auto word : words) {
        write_count('$', word.size(), output);
        output += word;
        output += "\r\n";
    }
}

/// Takes one line off the front of `input`, if it is all there.
std::optional<std::string_view> take_line(std::string_view& input) {
    const auto end = input.find('\n');
    if (end == std::string_view::npos) {
        return std::nullopt;
    }
    const auto line = input.substr(0, end - 1);
    input.remove_prefix(end + 1);
    if (line.empty() || line.starts_with('-') || line == "$-1") {
        throw std::runtime_error(fmt::format("the server answered {:.400}", line));
    }
    return line;
}

/// Takes an integer, or a string of one line.
std::optional<std::string_view> take_value(std::string_view& input) {
    const auto line = take_line(input);
    if (!line) {
        return std::nullopt;
    }
    return line->starts_with('$') ? take_line(input) : line->substr(1);
}

std::uint32_t to_number(std::string_view text) {
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || end != text.data() + text.size()) {
        throw std::runtime_error(fmt::format("the server answered {:.400}, not a number", text));
    }
    return number;
}

std::string call(const Socket& socket, std::initializer_list<std::string_view> words) {
    std::string command;
    write_count('*', words.size(), command);
    write_words(words, command);
    socket.send_all(command);
    for (std::string received;;) {
        std::string_view input = received += socket.receive();
        if (const auto value = take_value(input)) {
            return std::string(*value);
        }
    }
}

class RedisProtocol : public Protocol {
public:
    std::size_t read(std::string_view input, bool registers, Reply& reply) override {
        auto rest = input;
        std::uint32_t count = 1;
        if (rest.starts_with('*')) {
            const auto size = take_value(rest);
            if (!size) {
                return 0;
            }
            count = to_number(*size);
        }
        for (; count > 0; --count) {
            const auto value = take_value(rest);
            if (!value) {
                return 0;
            }
            if (registers) {
                reply.numbers.push_back(to_number(*value));
            } else {
                reply.released = to_number(*value);
            }
        }
        return input.size() - rest.size();
    }
};

class ScriptProtocol final : public RedisProtocol {
public:
    ScriptProtocol(const Socket& socket, std::uint32_t numbers)
        : single_{load(socket, unregister_one), load(socket, register_one)},
          bundle_{load(socket, unregister_bundle), load(socket, register_bundle)} {
        call(socket, {"EVAL", reset, "0", "RPUSH", std::to_string(numbers)});
    }

    void write(const Request& request, std::string& output) override {
        write_count('*', 3 + request.keys.size(), output);
        output += (request.keys.size() > 1 ? bundle_ : single_)[request.registers ? 1 : 0];
        for (const auto& key : request.keys) {
            write_words({key}, output);
        }
    }

private:
    /// Returns the first three words of a call to the script.
    static std::string load(const Socket& socket, std::string_view script) {
        std::string words;
        write_words({"EVALSHA", call(socket, {"SCRIPT", "LOAD", script}), "0"}, words);
        return words;
    }

    /// Unregistering, then registering.
    std::array<std::string, 2> single_;
    std::array<std::string, 2> bundle_;
};

/// A bare set of free numbers. It does less: it knows no objects, so a repeat leaks a number.
class SetProtocol final : public RedisProtocol {
public:
    SetProtocol(const Socket& socket, std::uint32_t numbers) {
        call(socket, {"EVAL", reset, "0", "SADD", std::to_string(numbers)});
    }

    void write(const Request& request, std::string& output) override {
        const auto count = request.keys.size();
        if (request.registers) {
            write_count('*', count > 1 ? 3 : 2, output);
            write_words({"SPOP", "nhb:f"}, output);
            if (count > 1) {
                write_words({fmt::format_int(count).c_str()}, output);
            }
            return;
        }
        write_count('*', 2 + count, output);
        write_words({"SADD", "nhb:f"}, output);
        for (const auto number : request.numbers) {
            write_words({fmt::format_int(number).c_str()}, output);
        }
    }
};

}  // namespace

std::unique_ptr<Protocol> redis_script_protocol(const Target& target, std::uint32_t numbers) {
    return std::make_unique<ScriptProtocol>(Socket::connect(target.address), numbers);
}

std::unique_ptr<Protocol> redis_set_protocol(const Target& target, std::uint32_t numbers) {
    return std::make_unique<SetProtocol>(Socket::connect(target.address), numbers);
}

}  // namespace numberhub::load
