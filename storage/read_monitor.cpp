#include "storage/read_monitor.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cerrno>
#include <cstddef>
#include <new>

#include "storage/journal.hpp"

namespace numberhub::storage {
namespace {

/// An open file's methods, with read() in place of the real one. They lie behind the real file.
struct Methods : sqlite3_io_methods {
    const sqlite3_io_methods* real;
    int* failure;

    static int read(sqlite3_file* file, void* bytes, int count, sqlite3_int64 offset) {
        const auto& self = static_cast<const Methods&>(*file->pMethods);
        errno = 0;
        const int status = self.real->xRead(file, bytes, count, offset);
        if (status == SQLITE_OK || status == SQLITE_IOERR_SHORT_READ) {
            return status;
        }
        *self.failure = errno != 0 ? errno : EIO;
        return SQLITE_IOERR_READ;
    }
};

}  // namespace

struct ReadMonitor::Vfs : sqlite3_vfs {
    sqlite3_vfs* real;
    int* failure;

    /// Where a file's Methods begin.
    [[nodiscard]] int methods_offset() const {
        constexpr int alignment = alignof(Methods);
        return (real->szOsFile + alignment - 1) / alignment * alignment;
    }

    static int open(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags,
                    int* out_flags) {
        const auto& self = static_cast<const Vfs&>(*vfs);
        const int status = self.real->xOpen(self.real, path, file, flags, out_flags);
        if (status == SQLITE_OK) {
            auto* const methods = new (reinterpret_cast<std::byte*>(file) + self.methods_offset())
                Methods{*file->pMethods, file->pMethods, self.failure};
            methods->xRead = Methods::read;
            file->pMethods = methods;
        }
        return status;
    }
};

ReadMonitor::ReadMonitor() : name_(fmt::format("numberhub-{}", fmt::ptr(this))) {
    sqlite3_vfs* const real = sqlite3_vfs_find(nullptr);
    if (real == nullptr) {
        throw StorageError("SQLite cannot start");
    }
    vfs_ = std::make_unique<Vfs>(*real, real, &failure_);
    vfs_->zName = name_.c_str();
    vfs_->szOsFile = vfs_->methods_offset() + static_cast<int>(sizeof(Methods));
    vfs_->xOpen = Vfs::open;
    sqlite3_vfs_register(vfs_.get(), 0);
}

ReadMonitor::~ReadMonitor() {
    sqlite3_vfs_unregister(vfs_.get());
}

}  // namespace numberhub::storage
