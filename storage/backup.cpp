#include "storage/backup.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <cstring>
#include <map>
#include <utility>

#include "storage/file.hpp"

namespace numberhub::storage {
namespace {

constexpr std::string_view title = "numberhub backup ";
constexpr std::string_view first_line = "numberhub backup 2\n";
/// It has the same frames, and its rows have fewer kinds of record.
constexpr std::string_view first_line_of_format_1 = "numberhub backup 1\n";
constexpr std::size_t piece_bytes = std::size_t{512} * 1024;

/// After the first line come frames: a kind, a size, that many bytes, and a checksum. Each checksum
/// is seeded with the one before, so that no frame can be lost or moved unseen.
enum class Kind : char { zone = 'Z', row = 'R', end = 'E' };

constexpr std::size_t integer_bytes = sizeof(XXH64_canonical_t);
constexpr std::size_t head_bytes = 1 + integer_bytes;

void put_integer(std::string& bytes, std::uint64_t value) {
    XXH64_canonical_t big_endian;
    XXH64_canonicalFromHash(&big_endian, value);
    bytes.append(std::begin(big_endian.digest), std::end(big_endian.digest));
}

std::uint64_t integer_at(std::string_view bytes, std::size_t offset) {
    XXH64_canonical_t big_endian;
    std::memcpy(&big_endian, &bytes[offset], integer_bytes);
    return XXH64_hashFromCanonical(&big_endian);
}

std::uint64_t checksum_of(std::string_view head_and_bytes, std::uint64_t previous) {
    return XXH3_64bits_withSeed(head_and_bytes.data(), head_and_bytes.size(), previous);
}

class BackupFile final : public Journal {
public:
    explicit BackupFile(const std::filesystem::path& path)
        : path_(path), file_(path, O_RDONLY), size_(file_.size()) {
        const auto start = file_.read(0, first_line.size());
        if (!start.starts_with(title)) {
            throw StorageError(fmt::format("{} is not a numberhub backup", path.string()));
        }
        if (start.size() == first_line.size() && start != first_line &&
            start != first_line_of_format_1) {
            throw StorageError(fmt::format("{} is in a newer backup format: run a newer numberhub",
                                           path.string()));
        }
        Place place{first_line.size(), 0};
        for (Frame frame = next(place); frame.kind != Kind::end; frame = next(place)) {
            if (frame.kind == Kind::zone) {
                zones_.emplace(std::move(frame.bytes), place);
            }
        }
        if (place.offset != size_) {
            fail("it goes on after its end");
        }
    }

    std::vector<std::string> zones() override {
        std::vector<std::string> names;
        names.reserve(zones_.size());
        for (const auto& [name, place] : zones_) {
            if (is_zone(name)) {
                names.push_back(name);
            }
        }
        return names;
    }

    void replay(std::string_view zone,
                const std::function<void(std::string_view)>& visit) override {
        if (const auto found = zones_.find(zone); found != zones_.end()) {
            Place place = found->second;
            for (Frame frame = next(place); frame.kind == Kind::row; frame = next(place)) {
                visit(frame.bytes);
            }
        }
    }

    void commit(std::span<const Append> /*rows*/) override {
        throw StorageError(fmt::format("the backup {} cannot be changed", path_.string()));
    }

private:
    struct Place {
        std::uint64_t offset;
        std::uint64_t checksum;
    };

    struct Frame {
        Kind kind;
        std::string bytes;
    };

    Frame next(Place& place) const {
        const auto head = file_.read(place.offset, head_bytes);
        const auto size = head.size() == head_bytes ? integer_at(head, 1) : size_;
        const auto checked_bytes = head_bytes + size;
        const auto frame =
            size < size_ ? file_.read(place.offset, checked_bytes + integer_bytes) : "";
        if (size >= size_ || frame.size() != checked_bytes + integer_bytes) {
            fail("it is cut short");
        }
        place.checksum = checksum_of({frame.data(), checked_bytes}, place.checksum);
        if (place.checksum != integer_at(frame, checked_bytes)) {
            fail(fmt::format("the frame at byte {} fails its checksum", place.offset));
        }
        place.offset += frame.size();
        return {Kind{frame[0]}, frame.substr(head_bytes, size)};
    }

    [[noreturn]] void fail(std::string_view cause) const {
        throw DamageError(
            fmt::format("the backup {} is damaged: {}. Use another", path_.string(), cause));
    }

    std::filesystem::path path_;
    File file_;
    std::uint64_t size_;
    /// Where each zone's rows start.
    std::map<std::string, Place, std::less<>> zones_;
};

}  // namespace

void write_backup(Journal& journal, const Sink& write) {
    std::string piece(first_line);
    std::uint64_t checksum = 0;
    const auto add = [&](Kind kind, std::string_view bytes) {
        const auto start = piece.size();
        piece += static_cast<char>(kind);
        put_integer(piece, bytes.size());
        piece += bytes;
        checksum = checksum_of(std::string_view(piece).substr(start), checksum);
        put_integer(piece, checksum);
        if (piece.size() >= piece_bytes || kind == Kind::end) {
            write(piece);
            piece.clear();
        }
    };
    auto names = journal.zones();
    names.push_back(journal_of_restores());
    for (const auto& zone : names) {
        add(Kind::zone, zone);
        journal.replay(zone, [&](std::string_view row) { add(Kind::row, row); });
    }
    add(Kind::end, {});
}

std::unique_ptr<Journal> open_backup(const std::filesystem::path& file) {
    return std::make_unique<BackupFile>(file);
}

}  // namespace numberhub::storage
