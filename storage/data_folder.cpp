#include "storage/data_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <charconv>
#include <system_error>
#include <utility>

#include "storage/journal.hpp"

namespace numberhub::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view database_name = "journal.db";
constexpr std::string_view log_name = "journal.db-wal";
constexpr std::string_view mark_name = "journal.mark";
/// What an operator writes in place of the mark, to take the journal as it is.
constexpr std::string_view waiver = "accept";

[[noreturn]] void throw_errno(std::string_view action, const fs::path& path) {
    const auto cause = std::generic_category().message(errno);
    throw StorageError(fmt::format("cannot {} {}: {}", action, path.string(), cause));
}

/// The size of a file, or -1 if there is none.
off_t size_of(const fs::path& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) == 0) {
        return status.st_size;
    }
    if (errno != ENOENT) {
        throw_errno("reach", path);
    }
    return -1;
}

fs::path make_folder(const fs::path& path) {
    if (size_of(path) < 0) {
        const auto parent = make_folder(path.parent_path());
        if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
            throw_errno("make the folder", path);
        }
        File(parent, O_RDONLY | O_DIRECTORY).sync();
    }
    return path;
}

fs::path absolute_folder(const fs::path& path) {
    std::error_code error;
    auto absolute = fs::absolute(path, error);
    if (error) {
        throw StorageError(fmt::format("cannot use \"{}\" as the data folder: {}", path.string(),
                                       error.message()));
    }
    return absolute;
}

/// Always of one length, so that it is overwritten in place and within one sector.
std::string mark_text(std::int64_t row) {
    const auto digits = fmt::format("{:019}", row);
    return fmt::format("{} {:016x}\n", digits, XXH3_64bits(digits.data(), digits.size()));
}

[[noreturn]] void throw_bad_mark(const fs::path& folder, std::string_view state) {
    throw_damage(folder, fmt::format("{0} is {1}, so lost commits would go unseen (if you are sure "
                                     "that the other files are whole, write \"{2}\" in {0})",
                                     mark_name, state, waiver));
}

/// Locks the folder and returns the mark's file. The mark is made before the database, so a
/// database without one has lost it.
fs::path claim(const fs::path& path, const File& folder) {
    if (!folder.try_lock()) {
        throw StorageError(fmt::format(
            "the data folder {} is locked: another numberhub is using it. Stop that one, or give "
            "this one a folder of its own",
            path.string()));
    }
    auto mark = path / mark_name;
    if (size_of(mark) >= 0) {
        return mark;
    }
    if (size_of(path / database_name) >= 0 || size_of(path / log_name) >= 0) {
        throw_bad_mark(path, "missing");
    }
    const auto draft = fs::path(mark).concat(".new");
    const File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    file.write_start(mark_text(0));
    file.sync();
    if (::rename(draft.c_str(), mark.c_str()) != 0) {
        throw_errno("make", mark);
    }
    folder.sync();
    return mark;
}

std::int64_t read_mark(const fs::path& folder, const File& file) {
    const auto text = file.read_start(mark_text(0).size());
    if (text.starts_with(waiver)) {
        return 0;
    }
    std::int64_t row = 0;
    std::from_chars(text.data(), text.data() + text.size(), row);
    if (text != mark_text(row)) {
        throw_bad_mark(folder, "altered or cut short");
    }
    return row;
}

}  // namespace

void throw_damage(const fs::path& folder, std::string_view cause) {
    throw DamageError(fmt::format(
        "the data in {} is damaged: {}. Using it could hand out a number twice. Restore the folder "
        "from a backup, or, once no game server holds a number from it, move it away to start "
        "empty",
        folder.string(), cause));
}

File::File(fs::path path, int flags)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
    if (descriptor_ < 0) {
        throw_errno("open", path_);
    }
}

File::~File() {
    ::close(descriptor_);
}

bool File::try_lock() const {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (errno != EWOULDBLOCK) {
        throw_errno("lock", path_);
    }
    return false;
}

std::string File::read_start(std::size_t limit) const {
    std::string bytes(limit, '\0');
    const auto count = ::pread(descriptor_, bytes.data(), limit, 0);
    if (count < 0) {
        throw_errno("read", path_);
    }
    bytes.resize(static_cast<std::size_t>(count));
    return bytes;
}

void File::write_start(std::string_view bytes) const {
    for (off_t offset = 0; !bytes.empty();) {
        const auto count = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
        if (count < 0) {
            throw_errno("write", path_);
        }
        offset += count;
        bytes.remove_prefix(static_cast<std::size_t>(count));
    }
}

void File::sync() const {
    if (::fsync(descriptor_) != 0) {
        throw_errno("sync", path_);
    }
}

DataFolder::DataFolder(const fs::path& path)
    : path_(make_folder(absolute_folder(path))),
      folder_(path_, O_RDONLY | O_DIRECTORY),
      mark_file_(claim(path_, folder_), O_RDWR),
      mark_(read_mark(path_, mark_file_)) {}

fs::path DataFolder::prepare_database() const {
    auto database = path_ / database_name;
    if (size_of(database) <= 0) {
        // Checked here because SQLite deletes the log of an empty database.
        if (mark_ > 0 || size_of(path_ / log_name) > 0) {
            throw_damage(path_, fmt::format("{} is missing or empty", database_name));
        }
        // SQLite would let others read it. The log takes on these permissions.
        const File created(database, O_WRONLY | O_CREAT);
    }
    return database;
}

void DataFolder::set_mark(std::int64_t row) {
    mark_ = row;
    mark_file_.write_start(mark_text(row));
}

}  // namespace numberhub::storage
