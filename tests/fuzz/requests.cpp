// An input that starts with a capital letter is a stream of HTTP requests. Any other is the text of
// one WebSocket message.

#include <rapidjson/reader.h>

#include <algorithm>

#include "http/decoder.hpp"
#include "http/encoder.hpp"
#include "http/request_parser.hpp"
#include "http/routes.hpp"
#include "tests/fuzz/targets.hpp"
#include "zone/layout_reader.hpp"

namespace numberhub::fuzz {
namespace {

using Found = http::RequestParser::Found;

/// Low enough for short inputs to pass them.
constexpr http::Limits limits{.message_bytes = 1000, .items = 6, .nesting = 6};

void check_texts(std::initializer_list<std::string_view> texts) {
    for (const std::string_view text : texts) {
        require(text.size() <= zone::max_key_bytes && http::is_utf8(text),
                "a zone gets only short texts in UTF-8");
    }
}

void check_fields(const zone::Request& request) {
    check_texts({request.zone, request.object, request.pool, request.tag, request.owner, request.to,
                 request.hash_key, request.sequence});
    for (const auto& items : {request.objects, request.numbers, request.keep}) {
        require(!items || items->size() <= limits.items, "a list is within the limit");
        for (const zone::Item& item : items.value_or(std::span<const zone::Item>{})) {
            require(!item.object.empty() || item.number, "an item names something");
            check_texts({item.object, item.pool});
        }
    }
    for (const auto& count :
         {request.lease, request.if_seq, request.after, request.cursor, request.limit,
          request.count, request.ttl_ms, request.wait_ms, request.older_than_ms}) {
        require(count.value_or(0) <= zone::max_safe_integer, "an integer has at most 53 bits");
    }
}

/// A zone's first step with the table of a zone or a pool.
void read_settings(zone::Call& call) {
    try {
        const zone::Setting& table = *call.request.settings;
        const auto layout =
            call.request.op == zone::Op::create_zone
                ? zone::read_zone(table, {})
                : zone::with_pool(zone::read_zone({zone::Setting::Table{}}, {}), "pool", table);
        require(!numberpool::find_fault(layout.numbers), "a layout that is read has no fault");
    } catch (const zone::SettingError& error) {
        call.reply.outcome = zone::Refusal{zone::Error::bad_request, error.what()};
    }
}

/// Returns the replies, as if every zone had said `ok`.
std::string answer(http::Exchange& exchange) {
    require(!exchange.calls.empty() && exchange.calls.size() == exchange.envelopes.size(),
            "everything gets a reply");
    std::string replies;
    for (std::size_t index = 0; zone::Call& call : exchange.calls) {
        const http::Envelope& envelope = exchange.envelopes[index++];
        if (!call.answered) {
            require(envelope.operation != nullptr, "a call has an operation");
            check_fields(call.request);
            if (call.request.settings != nullptr) {
                read_settings(call);
            }
        }
        http::Buffer out;
        http::write_reply(out, envelope.id, call.reply);
        const std::string reply{out.view()};
        rapidjson::StringStream stream{reply.c_str()};
        rapidjson::BaseReaderHandler<> ignoring;
        require(http::is_utf8(reply) && !rapidjson::Reader{}.Parse(stream, ignoring).IsError(),
                "a reply is JSON in UTF-8");
        replies += reply;
    }
    exchange.clear();
    return replies;
}

std::string converse(std::string_view stream, std::size_t piece, http::Decoder& decoder) {
    http::RequestParser parser{limits.message_bytes};
    http::Exchange exchange;
    http::Buffer input;
    std::string replies;
    for (std::size_t at = 0; at < stream.size(); at += piece) {
        input.append(stream.substr(at, piece));
        for (Found found{}; (found = parser.read(input)) != Found::nothing; parser.next()) {
            if (found != Found::request) {
                return replies;
            }
            const http::RequestHead& head = parser.head();
            require(parser.body().size() <= limits.message_bytes, "a body is within the limit");
            require(head.origin.find_first_of("\r\n") == std::string::npos,
                    "an Origin can be echoed in a header");
            replies += http::is_loopback(head.host) ? "loopback " : "";
            replies +=
                http::is_origin_allowed(head, false, {"https://tools.example"}) ? "allowed " : "";
            replies += http::route(head, parser.body(), decoder, exchange) ? R"({"ok":true})"
                                                                           : answer(exchange);
        }
        parser.trim();
    }
    return replies;
}

std::string answer_message(std::string_view message, http::Decoder& decoder) {
    http::Exchange exchange;
    decoder.read_message(message, exchange);
    return answer(exchange);
}

bool run(std::string_view input) {
    // Past that size, how a head arrives decides whether it is refused.
    input = input.substr(0, http::RequestParser::max_head_bytes);
    http::Decoder decoder{limits};
    const bool is_http = !input.empty() && input[0] >= 'A' && input[0] <= 'Z';
    const std::string replies =
        is_http ? converse(input, input.size(), decoder) : answer_message(input, decoder);
    require(!is_http || converse(input, piece_size(input), decoder) == replies,
            "the replies do not depend on how the bytes arrive");
    require(answer_message(R"({"id":1,"op":"zones"})", decoder) == R"({"id":1,"ok":true})",
            "nothing is left over for the next message");
    return !replies.empty() && replies.find(R"("ok":false)") == std::string::npos;
}

std::vector<std::string> seeds() {
    const std::string chunked = "Transfer-Encoding: chunked\r\nExpect: 100-continue\r\n\r\n";
    const std::string upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n";
    return {
        R"({"id":1,"op":"register","zone":"z","object":"\u00e9","number":12.0,"wait_ms":5})",
        R"({"op":"register","zone":"z","objects":["a",7,{"object":"b","pool":"p","number":3}]})",
        R"([{"id":"a","op":"unregister","numbers":[1,2e1],"if_seq":9,"force":true},{"op":"zone"}])",
        R"({"op":"sweep","zone":"*","tag":"t","keep":["k"],"older_than_ms":1,"dry_run":false})",
        R"([{"op":"lease","owner":"o","ttl_ms":500,"takeover":"keep"},{"op":"watch","after":1}])",
        R"([{"op":"hello","session":"s","token":null},{"op":"cancel","zone":"z","request":1}])",
        R"({"op":"set_pool","pool":"p","ranges":[[1,5]],"when_cooling":"refuse","cooldown_ms":0})",
        R"({"op":"create_zone","min":0,"max":99,"restricted":[[7,8]],"sequences":{"s":{"start":5}},
            "pools":{"a":{"ranges":[[1,9]],"selector":"random","fallback":"generic",
            "max_per_owner":2}},"groups":{"g":{"pools":["a"],"routing":"most-free"}}})",
        "GET /v1/zones/z/numbers?limit=5&tag=a%20b HTTP/1.1\r\nHost: [::1]:7400\r\n\r\n",
        "HEAD /v1/objects/%C3%A9 HTTP/1.0\r\n\r\nDELETE /v1/zones/z/leases/7 HTTP/1.1\r\n\r\n",
        "POST /v1/zones/z/register HTTP/1.1\r\nContent-Length: 14\r\n\r\n{\"object\":\"a\"}\r\n",
        "PUT /v1/zones/z HTTP/1.1\r\n" + chunked + "4;x=y\r\n{\"ma\r\n5\r\nx\":9}\r\n0\r\n\r\n",
        // Of a length that arrives byte by byte.
        "PUT /v1/zones/zzz HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "OPTIONS /v1/zones HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\n\r\n",
        "GET /v1/ws HTTP/1.1\r\nHost: 127.0.0.1\r\n" + upgrade,
    };
}

}  // namespace

const Target requests{"requests", run, seeds};

}  // namespace numberhub::fuzz
