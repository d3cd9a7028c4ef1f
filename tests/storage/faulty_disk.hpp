#pragma once

#include <sqlite3.h>

#include <limits>
#include <optional>
#include <utility>

#include "tests/storage/fixture.hpp"

namespace numberhub::storage::test {

/// While it lives, SQLite's files go through it. It fails chosen calls, and keeps apart what was
/// synced and what was only written. As on Linux, writes that a failed sync covered can still be
/// read but never reach the disk.
class FaultyDisk {
public:
    FaultyDisk() : real_(sqlite3_vfs_find(nullptr)), vfs_(*real_) {
        current = this;
        vfs_.zName = "faulty";
        vfs_.szOsFile += static_cast<int>(sizeof(Handle));
        vfs_.xOpen = open;
        vfs_.xDelete = remove;
        sqlite3_vfs_register(&vfs_, 1);
    }
    FaultyDisk(const FaultyDisk&) = delete;
    FaultyDisk& operator=(const FaultyDisk&) = delete;
    ~FaultyDisk() { sqlite3_vfs_unregister(&vfs_); }

    static constexpr int forever = std::numeric_limits<int>::max();

    /// Fails `count` calls, starting with call number `first` of this disk's life.
    void fail(int first, int count) {
        first_failure_ = first;
        failures_left_ = count;
    }

    /// SQLite's files as a power cut would leave them: each unsynced write survives by chance.
    [[nodiscard]] Files after_power_cut(double survival, unsigned seed) const {
        std::mt19937 random(seed);
        Files files;
        for (const auto& [name, file] : files_) {
            auto& bytes = files[name] = file.synced;
            for (const auto& change : file.unsynced) {
                if (std::bernoulli_distribution(survival)(random)) {
                    change.apply(bytes);
                }
            }
        }
        return files;
    }

    int calls = 0;
    int syncs = 0;
    std::size_t bytes_written = 0;
    /// While set, no file can grow.
    bool full = false;
    bool fail_next_sync = false;

private:
    struct Change {
        std::size_t offset;
        /// Nothing for a truncation.
        std::optional<std::string> bytes;

        void apply(std::string& file) const {
            file.resize(bytes ? std::max(file.size(), offset + bytes->size()) : offset);
            if (bytes) {
                file.replace(offset, bytes->size(), *bytes);
            }
        }
    };

    struct Image {
        std::string synced;
        std::vector<Change> unsynced;
    };

    /// The real file follows this in memory.
    struct Handle {
        sqlite3_file base;
        Image* image;
    };

    static sqlite3_file* real(sqlite3_file* file) {
        return reinterpret_cast<sqlite3_file*>(reinterpret_cast<Handle*>(file) + 1);
    }
    static Image& image(sqlite3_file* file) { return *reinterpret_cast<Handle*>(file)->image; }

    static bool fails() {
        if (current->calls++ < current->first_failure_ || current->failures_left_ == 0) {
            return false;
        }
        --current->failures_left_;
        return true;
    }

    template <auto method, class... Arguments>
    static int pass(sqlite3_file* file, Arguments... arguments) {
        return (real(file)->pMethods->*method)(real(file), arguments...);
    }

    template <auto method, class... Arguments>
    static int pass_or_fail(sqlite3_file* file, Arguments... arguments) {
        return fails() ? SQLITE_IOERR : pass<method>(file, arguments...);
    }

    static int write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
        sqlite3_int64 length = 0;
        pass<&sqlite3_io_methods::xFileSize>(file, &length);
        if (current->full && offset + size > length) {
            return SQLITE_FULL;
        }
        const bool failed = fails();
        const std::string bytes(static_cast<const char*>(data),
                                static_cast<std::size_t>(failed ? size / 2 : size));
        current->bytes_written += bytes.size();
        image(file).unsynced.push_back({static_cast<std::size_t>(offset), bytes});
        const int status =
            pass<&sqlite3_io_methods::xWrite>(file, data, static_cast<int>(bytes.size()), offset);
        return failed ? SQLITE_IOERR_WRITE : status;
    }

    static int truncate(sqlite3_file* file, sqlite3_int64 size) {
        if (fails()) {
            return SQLITE_IOERR_TRUNCATE;
        }
        image(file).unsynced.push_back({static_cast<std::size_t>(size), std::nullopt});
        return pass<&sqlite3_io_methods::xTruncate>(file, size);
    }

    static int sync(sqlite3_file* file, int /*flags*/) {
        const auto changes = std::exchange(image(file).unsynced, {});
        if (fails() || std::exchange(current->fail_next_sync, false)) {
            return SQLITE_IOERR_FSYNC;
        }
        ++current->syncs;
        for (const auto& change : changes) {
            change.apply(image(file).synced);
        }
        return SQLITE_OK;
    }

    static int open(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags,
                    int* out_flags) {
        using Methods = sqlite3_io_methods;
        static constexpr Methods methods{
            .iVersion = 1,
            .xClose = pass<&Methods::xClose>,
            .xRead = pass_or_fail<&Methods::xRead>,
            .xWrite = write,
            .xTruncate = truncate,
            .xSync = sync,
            .xFileSize = pass_or_fail<&Methods::xFileSize>,
            .xLock = pass_or_fail<&Methods::xLock>,
            .xUnlock = pass<&Methods::xUnlock>,
            .xCheckReservedLock = pass_or_fail<&Methods::xCheckReservedLock>,
            .xFileControl = pass<&Methods::xFileControl>,
            .xSectorSize = pass<&Methods::xSectorSize>,
            .xDeviceCharacteristics = pass<&Methods::xDeviceCharacteristics>,
        };
        file->pMethods = nullptr;
        const int status =
            fails() ? SQLITE_CANTOPEN
                    : current->real_->xOpen(current->real_, path, real(file), flags, out_flags);
        if (status == SQLITE_OK) {
            *reinterpret_cast<Handle*>(file) = {{&methods},
                                                &current->files_[fs::path(path).filename()]};
        }
        return status;
    }

    static int remove(sqlite3_vfs* /*vfs*/, const char* path, int /*sync_folder*/) {
        if (fails()) {
            return SQLITE_IOERR_DELETE;
        }
        current->files_.erase(fs::path(path).filename());
        return current->real_->xDelete(current->real_, path, 0);
    }

    static inline FaultyDisk* current = nullptr;

    sqlite3_vfs* real_;
    sqlite3_vfs vfs_;
    std::map<std::string, Image> files_;
    int first_failure_ = 0;
    int failures_left_ = 0;
};

}  // namespace numberhub::storage::test
