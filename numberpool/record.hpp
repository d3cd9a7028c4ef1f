#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "numberpool/number.hpp"
#include "numberpool/slab.hpp"

namespace numberpool {

/// All that is known of one held number. A hub may have millions, so it is packed into 40 bytes.
class Record {
public:
    Record() = default;
    Record(Record&& other) noexcept
        : number(other.number),
          tag(other.tag),
          key_(other.key_),
          since_(other.since_),
          stamp_high_(other.stamp_high_),
          stamp_low_(other.stamp_low_),
          size_and_holder_(other.size_and_holder_) {
        other.size_and_holder_ = 0;
    }
    Record& operator=(Record&&) = delete;
    ~Record() { clear_object(); }

    [[nodiscard]] std::string_view object() const {
        return {key_size() > inline_bytes ? key_.on_heap : key_.in_place.data(), key_size()};
    }
    [[nodiscard]] bool is_of(std::string_view object) const {
        const std::size_t size = object.size();
        if (size != key_size() || !is_two_words(size)) {
            return object == this->object();
        }
        const char* own = key_.in_place.data();
        return std::memcmp(own, object.data(), word) == 0 &&
               std::memcmp(own + size - word, object.data() + size - word, word) == 0;
    }
    [[nodiscard]] bool has_object() const { return key_size() != 0; }
    [[nodiscard]] Holder holder() const { return Holder{size_and_holder_ & max_holder}; }
    [[nodiscard]] Seq since() const { return since_; }
    [[nodiscard]] Milliseconds stamp() const {
        return Milliseconds{std::uint64_t{stamp_high_} << 32U | stamp_low_};
    }

    /// Requires that it has none, and at most max_key_bytes.
    void set_object(std::string_view object) {
        const std::size_t size = object.size();
        char* bytes = key_.in_place.data();
        if (is_two_words(size)) {
            std::memcpy(bytes, object.data(), word);
            std::memcpy(bytes + size - word, object.data() + size - word, word);
        } else {
            bytes = size > inline_bytes ? key_.on_heap = new char[size] : bytes;
            std::copy(object.begin(), object.end(), bytes);
        }
        size_and_holder_ |= static_cast<std::uint32_t>(size) << holder_bits;
    }

    void clear_object() {
        if (key_size() > inline_bytes) {
            delete[] key_.on_heap;
        }
        size_and_holder_ &= max_holder;
    }

    /// A seq has 53 bits, and a stamp 43, which last for 278 years.
    void set_holder(Holder holder, Seq since, Milliseconds stamp) {
        const auto ticks = static_cast<std::uint64_t>(
            std::clamp(stamp, Milliseconds{0}, Milliseconds{(std::int64_t{1} << 43U) - 1}).count());
        size_and_holder_ = (size_and_holder_ & ~max_holder) | static_cast<std::uint32_t>(holder);
        since_ = since;
        stamp_high_ = ticks >> 32U;
        stamp_low_ = static_cast<std::uint32_t>(ticks);
    }

    Number number = 0;
    Slot tag = no_slot;

private:
    static constexpr std::uint32_t inline_bytes = 16;
    static constexpr std::size_t word = 8;
    static constexpr unsigned holder_bits = std::bit_width(max_holder);

    [[nodiscard]] std::size_t key_size() const { return size_and_holder_ >> holder_bits; }

    /// Such a key is copied or compared as two words that may overlap, with no call.
    static bool is_two_words(std::size_t size) { return size >= word && size <= inline_bytes; }

    union {
        std::array<char, inline_bytes> in_place;
        char* on_heap;
    } key_{};
    std::uint64_t since_ : 53 = 0;
    std::uint64_t stamp_high_ : 11 = 0;
    std::uint32_t stamp_low_ = 0;
    /// Bit-fields would be written in part and read whole, which stalls the processor.
    std::uint32_t size_and_holder_ = 0;
};

static_assert(sizeof(Record) <= 40);

}  // namespace numberpool
