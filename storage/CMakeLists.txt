numberhub_library(storage PUBLIC Threads::Threads PRIVATE SQLite::SQLite3 PkgConfig::libpq Boost::headers PkgConfig::xxHash fmt::fmt)
