numberhub_library(storage PUBLIC Threads::Threads PRIVATE SQLite3::SQLite3 PkgConfig::libpq Boost::headers PkgConfig::xxHash fmt::fmt)
