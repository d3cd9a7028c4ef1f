#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/journal.hpp"

namespace numberhub::zone {

/// Appends seven bits to a byte, lowest first, with the top bit set on all but the last.
inline void put_integer(std::string& bytes, std::uint64_t value) {
    for (; value >= 0x80U; value >>= 7U) {
        bytes.push_back(static_cast<char>(value | 0x80U));
    }
    bytes.push_back(static_cast<char>(value));
}

template <typename Enum>
void put_choice(std::string& bytes, Enum value) {
    put_integer(bytes, static_cast<std::uint64_t>(value));
}

/// Keeps small differences short, whatever their sign.
inline void put_difference(std::string& bytes, std::int64_t value) {
    const auto doubled = static_cast<std::uint64_t>(value) << 1U;
    put_integer(bytes, value < 0 ? ~doubled : doubled);
}

inline void put_text(std::string& bytes, std::string_view text) {
    put_integer(bytes, text.size());
    bytes.append(text);
}

/// Reads what the functions above wrote. Throws storage::DamageError at anything else.
class ByteReader {
public:
    explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

    [[nodiscard]] bool at_end() const { return rest_.empty(); }

    std::uint64_t integer() {
        std::uint64_t value = 0;
        for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
            const auto byte = static_cast<unsigned char>(rest_.front());
            rest_.remove_prefix(1);
            value |= std::uint64_t{byte & 0x7FU} << shift;
            if (byte < 0x80U) {
                return value;
            }
        }
        fail();
    }

    std::uint64_t integer_up_to(std::uint64_t most) {
        const auto value = integer();
        if (value > most) {
            fail();
        }
        return value;
    }

    std::uint32_t integer32() { return static_cast<std::uint32_t>(integer_up_to(UINT32_MAX)); }

    /// The length of a list whose members take a byte or more each.
    std::size_t count() { return integer_up_to(rest_.size()); }

    template <typename Enum>
    Enum choice(Enum last) {
        return static_cast<Enum>(integer_up_to(static_cast<std::uint64_t>(last)));
    }

    std::int64_t difference() {
        const auto value = integer();
        return static_cast<std::int64_t>((value & 1U) != 0 ? ~(value >> 1U) : value >> 1U);
    }

    std::string_view text() {
        const auto size = integer();
        if (size > rest_.size()) {
            fail();
        }
        const auto value = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return value;
    }

    [[noreturn]] static void fail() {
        throw storage::DamageError("a journal row holds a record that this version cannot read");
    }

private:
    std::string_view rest_;
};

}  // namespace numberhub::zone
