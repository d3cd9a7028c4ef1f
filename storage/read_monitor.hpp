#pragma once

#include <memory>
#include <string>

namespace numberhub::storage {

/// A VFS for one SQLite connection, which is the default one but remembers a read that fails.
///
/// What SQLite reports cannot tell such a read from damage. It turns EIO into SQLITE_CORRUPT, or
/// into a finding of its structure check, and sqlite3_system_errno() may be of an earlier call.
class ReadMonitor {
public:
    ReadMonitor();
    /// The connection must be closed by now.
    ~ReadMonitor();

    /// For sqlite3_open_v2().
    [[nodiscard]] const char* vfs_name() const { return name_.c_str(); }

    /// The errno of the last read that failed, or 0 if none has.
    [[nodiscard]] int failure() const { return failure_; }

private:
    struct Vfs;

    std::string name_;
    int failure_ = 0;
    std::unique_ptr<Vfs> vfs_;
};

}  // namespace numberhub::storage
