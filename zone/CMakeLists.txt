numberhub_library(zone PUBLIC numberhub::numberpool numberhub::actors numberhub::storage fmt::fmt PRIVATE PkgConfig::xxHash)
