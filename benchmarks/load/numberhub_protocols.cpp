#include <fmt/format.h>
#include <rapidjson/reader.h>
#include <strings.h>

#include <charconv>
#include <cstring>
#include <stdexcept>

#include "benchmarks/load/protocol.hpp"
#include "benchmarks/load/websocket.hpp"

namespace numberhub::load {
namespace {

/// Picks the checked fields out of a reply's JSON.
class ReplyHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ReplyHandler> {
public:
    explicit ReplyHandler(Reply& reply) : reply_(reply) {}

    // NOLINTBEGIN(readability-identifier-naming): RapidJSON chooses these names.
    bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        field_ = {text, size};
        return true;
    }

    bool Bool(bool value) {
        ok = ok || (value && field_ == "ok");
        // Every key is new, so none can be a repeat.
        return !value || field_ != "existing";
    }

    bool Uint(unsigned value) {
        if (field_ == "numbers" || field_ == "number") {
            reply_.numbers.push_back(value);
            return true;
        }
        return Uint64(value);
    }

    bool Uint64(std::uint64_t value) {
        if (field_ == "id") {
            reply_.id = value;
        } else if (field_ == "seq") {
            reply_.seq = value;
        } else if (field_ == "released") {
            reply_.released = value;
        }
        return true;
    }
    // NOLINTEND(readability-identifier-naming)

    bool ok = false;

private:
    Reply& reply_;
    std::string_view field_;
};

/// The JSON that both transports share.
class JsonProtocol : public Protocol {
protected:
    explicit JsonProtocol(const Target& target) {
        if (target.lease != 0) {
            register_fields_ = unregister_fields_ = fmt::format(R"("lease":{},)", target.lease);
        }
        if (!target.pool.empty()) {
            register_fields_ += fmt::format(R"("pool":"{}",)", target.pool);
        }
        if (!target.tag.empty()) {
            register_fields_ += fmt::format(R"("tag":"{}",)", target.tag);
        }
    }

    /// Writes the last fields of a request, and its closing brace.
    void write_objects(const Request& request, std::string& output) const {
        output += request.registers ? register_fields_ : unregister_fields_;
        const bool bundle = request.keys.size() > 1;
        output += bundle ? std::string_view(R"("objects":[)") : R"("object":)";
        const auto quoted_size = request.keys[0].size() + 3;
        auto place = output.size();
        output.resize(place + request.keys.size() * quoted_size, '"');
        for (const auto& key : request.keys) {
            std::memcpy(&output[place + 1], key.data(), key.size());
            place += quoted_size;
            output[place - 1] = ',';
        }
        output.pop_back();
        output += bundle ? std::string_view("]}") : "}";
    }

    void read_json(std::string_view json, Reply& reply) {
        scratch_ = json;
        rapidjson::InsituStringStream stream(scratch_.data());
        ReplyHandler handler(reply);
        if (!reader_.Parse<rapidjson::kParseInsituFlag>(stream, handler) || !handler.ok ||
            !reply.seq) {
            throw std::runtime_error(fmt::format("the server answered {:.400}", json));
        }
    }

private:
    std::string register_fields_;
    std::string unregister_fields_;
    std::string scratch_;
    rapidjson::Reader reader_;
};

class WebSocketProtocol final : public JsonProtocol {
public:
    explicit WebSocketProtocol(const Target& target)
        : JsonProtocol(target), address_(target.address) {}

    void greet(const Socket& socket) override { upgrade(socket, address_); }

    void write(const Request& request, std::string& output) override {
        const fmt::format_int id(request.id);
        message_ = R"({"id":)";
        message_.append(id.data(), id.size());
        message_ += request.registers ? std::string_view(R"(,"op":"register","zone":")")
                                      : R"(,"op":"unregister","zone":")";
        message_ += request.zone;
        message_ += "\",";
        write_objects(request, message_);
        write_message(message_, output);
    }

    std::size_t read(std::string_view input, bool /*registers*/, Reply& reply) override {
        const auto size = read_message(input, message_);
        if (size > 0) {
            read_json(message_, reply);
            if (!reply.id) {
                throw std::runtime_error(fmt::format("a reply has no id: {:.400}", message_));
            }
        }
        return size;
    }

private:
    std::string address_;
    std::string message_;
};

class RestProtocol final : public JsonProtocol {
public:
    explicit RestProtocol(const Target& target)
        : JsonProtocol(target),
          headers_(fmt::format(
              " HTTP/1.1\r\nHost: {}\r\nContent-Type: application/json\r\nContent-Length: ",
              target.address)) {}

    void write(const Request& request, std::string& output) override {
        body_ = "{";
        write_objects(request, body_);
        output += "POST /v1/zones/";
        output += request.zone;
        output += request.registers ? "/register" : "/unregister";
        output += headers_;
        output += fmt::format_int(body_.size()).c_str();
        output += end_of_head;
        output += body_;
    }

    std::size_t read(std::string_view input, bool /*registers*/, Reply& reply) override {
        const auto head_size = input.find(end_of_head);
        if (head_size == std::string_view::npos) {
            return 0;
        }
        const auto body = input.substr(head_size + end_of_head.size());
        const auto size = content_length(input.substr(0, head_size));
        if (body.size() < size) {
            return 0;
        }
        read_json(body.substr(0, size), reply);
        if (!input.starts_with("HTTP/1.1 200")) {
            throw std::runtime_error(fmt::format("the server answered {:.400}", input));
        }
        return head_size + end_of_head.size() + size;
    }

private:
    static std::size_t content_length(std::string_view head) {
        constexpr std::string_view name = "\ncontent-length: ";
        for (auto line = head.find('\n'); line != std::string_view::npos;
             line = head.find('\n', line + 1)) {
            if (head.size() - line > name.size() &&
                ::strncasecmp(&head[line], name.data(), name.size()) == 0) {
                std::size_t size = 0;
                std::from_chars(&head[line + name.size()], head.data() + head.size(), size);
                return size;
            }
        }
        throw std::runtime_error(fmt::format("a reply has no Content-Length: {:.400}", head));
    }

    std::string headers_;
    std::string body_;
};

}  // namespace

std::unique_ptr<Protocol> websocket_protocol(const Target& target) {
    return std::make_unique<WebSocketProtocol>(target);
}

std::unique_ptr<Protocol> rest_protocol(const Target& target) {
    return std::make_unique<RestProtocol>(target);
}

}  // namespace numberhub::load
