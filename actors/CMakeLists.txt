numberhub_library(actors PUBLIC Threads::Threads PRIVATE Boost::headers PkgConfig::xxHash)

if(NUMBERHUB_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Under AddressSanitizer, g++ sees uninitialised values inside <regex>.
  set_source_files_properties(ref.cpp PROPERTIES COMPILE_OPTIONS -Wno-maybe-uninitialized)
endif()
