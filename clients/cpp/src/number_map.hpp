#pragma once

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "numberhub/result.hpp"

namespace numberhub::client::detail {

/// Values by number. A value never moves, and its place is used again with the memory that it owns.
template <class Value>
class NumberMap {
public:
    using Place = std::uint32_t;

    Value& operator[](Place place) { return chunks_[place / chunk_size][place % chunk_size]; }
    const Value& operator[](Place place) const {
        return chunks_[place / chunk_size][place % chunk_size];
    }

    [[nodiscard]] const Value* find(Number number) const {
        const Place place = place_of(number);
        return place == nowhere ? nullptr : &(*this)[place];
    }

    [[nodiscard]] Value* find(Number number) {
        const Place place = place_of(number);
        return place == nowhere ? nullptr : &(*this)[place];
    }

    [[nodiscard]] Value& at(Number number) {
        const Place place = place_of(number);
        if (place == nowhere) {
            throw std::out_of_range("the client has no record of a number");
        }
        return (*this)[place];
    }

    /// Returns the number's place, and whether it is new. A new value is as its last user left it.
    std::pair<Place, bool> add(Number number) {
        Place& place = runs_[number / run_size][number % run_size];
        if (place != nowhere) {
            return {place, false};
        }
        if (vacant_.empty()) [[unlikely]] {
            add_chunk();
        }
        place = vacant_.back();
        vacant_.pop_back();
        return {place, true};
    }

    /// Calls `on_found` with its place, and returns whether it was there.
    template <class OnFound>
    bool remove(Number number, const OnFound& on_found) {
        const auto run = runs_.find(number / run_size);
        if (run == runs_.end() || run->second[number % run_size] == nowhere) {
            return false;
        }
        vacant_.push_back(std::exchange(run->second[number % run_size], nowhere));
        on_found(vacant_.back());
        if (std::ranges::all_of(run->second, [](Place place) { return place == nowhere; })) {
            runs_.erase(run);
        }
        return true;
    }

    template <class Visit>
    void for_each(const Visit& visit) {
        for (const auto& [run, places] : runs_) {
            for (Number offset = 0; offset < run_size; ++offset) {
                if (places[offset] != nowhere) {
                    visit(run * run_size + offset, (*this)[places[offset]]);
                }
            }
        }
    }

private:
    static constexpr Place nowhere = 0;
    static constexpr Place chunk_size = 256;
    /// Most selectors give neighbouring numbers, so an entry for several saves most cache misses.
    static constexpr Number run_size = 16;

    [[nodiscard]] Place place_of(Number number) const {
        const auto run = runs_.find(number / run_size);
        return run == runs_.end() ? nowhere : run->second[number % run_size];
    }

    void add_chunk() {
        const auto first = static_cast<Place>(chunks_.size() * chunk_size);
        chunks_.push_back(std::make_unique<Value[]>(chunk_size));
        for (Place end = first + chunk_size; end > first && end - 1 != nowhere; --end) {
            vacant_.push_back(end - 1);
        }
    }

    boost::unordered_flat_map<Number, std::array<Place, run_size>> runs_;
    std::vector<std::unique_ptr<Value[]>> chunks_;
    std::vector<Place> vacant_;
};

}  // namespace numberhub::client::detail
