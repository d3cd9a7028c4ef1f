numberhub_library(storage PUBLIC Threads::Threads PRIVATE SQLite::SQLite3 PkgConfig::xxHash fmt::fmt)
