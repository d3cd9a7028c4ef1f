#include "storage/data_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <charconv>
#include <system_error>

#include "storage/new_store.hpp"

namespace numberhub::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view database_name = "journal.db";
constexpr std::string_view log_name = "journal.db-wal";
constexpr std::string_view mark_name = "journal.mark";
/// Present from the start of a restore to its end.
constexpr std::string_view unfinished_name = "restore.unfinished";
/// What an operator writes in place of the mark, to take the journal as it is.
constexpr std::string_view waiver = "accept";

/// The size of a file, or -1 if there is none.
off_t size_of(const fs::path& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0) {
        return status.st_size;
    }
    if (errno != ENOENT) {
        throw_errno("reach", path);
    }
    return -1;
}

bool has_database(const fs::path& path) {
    return size_of(path / database_name) >= 0 || size_of(path / log_name) >= 0;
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

fs::path prepare_folder(const fs::path& path, Use use) {
    if (use == Use::serve_existing && size_of(path / mark_name) < 0 &&
        size_of(path / unfinished_name) < 0 && !has_database(path)) {
        throw_empty_store(path.string(), "--data " + path.string());
    }
    return use == Use::inspect ? path : make_folder(path);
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

void remove_file(const fs::path& path) {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) {
        throw_errno("remove", path);
    }
}

void begin_restore(const fs::path& path, const File& folder) {
    if (size_of(path / unfinished_name) < 0 && has_database(path)) {
        throw StorageError(
            fmt::format("{} already holds a journal. Move it away, or restore into another folder",
                        path.string()));
    }
    File(path / unfinished_name, O_WRONLY | O_CREAT).sync();
    folder.sync();
    for (const auto name : {log_name, database_name, mark_name}) {
        remove_file(path / name);
    }
}

/// Locks the folder and returns the mark's file. The mark is made before the database, so a
/// database without one has lost it.
fs::path claim(const fs::path& path, const File& folder, Use use) {
    if (!folder.try_lock()) {
        throw StorageError(fmt::format(
            "the data folder {} is locked: another numberhub is using it. Stop that one, or give "
            "this one a folder of its own",
            path.string()));
    }
    if (use == Use::restore) {
        begin_restore(path, folder);
    } else if (size_of(path / unfinished_name) >= 0) {
        throw StorageError(
            fmt::format("a restore into {} did not finish. Run it again", path.string()));
    }
    if (use == Use::init && has_database(path)) {
        throw StorageError(fmt::format("{} holds a store already", path.string()));
    }
    auto mark = path / mark_name;
    if (size_of(mark) >= 0) {
        return mark;
    }
    if (has_database(path)) {
        throw_bad_mark(path, "missing");
    }
    if (use == Use::inspect) {
        throw StorageError(fmt::format("there is no journal in {}", path.string()));
    }
    replace_file(mark, [](const File& file, const fs::path&) { file.write(0, mark_text(0)); });
    return mark;
}

std::int64_t read_mark(const fs::path& folder, const File& file) {
    const auto text = file.read(0, mark_text(0).size());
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

DataFolder::DataFolder(const fs::path& path, Use use)
    : path_(prepare_folder(absolute_folder(path), use)),
      folder_(path_, O_RDONLY | O_DIRECTORY),
      mark_file_(claim(path_, folder_, use), O_RDWR),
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

void DataFolder::end_restore() const {
    mark_file_.sync();
    remove_file(path_ / unfinished_name);
    sync();
}

void DataFolder::set_mark(std::int64_t row) {
    mark_ = row;
    mark_file_.write(0, mark_text(row));
}

}  // namespace numberhub::storage
