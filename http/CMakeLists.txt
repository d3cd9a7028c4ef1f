numberhub_library(http PUBLIC numberhub::zone PRIVATE numberhub::actors Boost::headers Boost::url
                  fmt::fmt OpenSSL::SSL PkgConfig::RapidJSON spdlog::spdlog)

# With Beast inlined, g++ takes the key of a frame that has no mask for one that is used unset.
set_source_files_properties(frames.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

# Reads a file as a C++ string literal, and has CMake run again when it changes.
function(read_literal file variable)
  file(READ ${file} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  set(${variable} "R\"file(${text})file\"" PARENT_SCOPE)
endfunction()

read_literal(${CMAKE_CURRENT_SOURCE_DIR}/openapi_outline.json outline)
string(CONFIGURE "${outline}" outline @ONLY)
file(CONFIGURE OUTPUT openapi_outline.inc CONTENT "@outline@\n" @ONLY)

set(type.html "text/html; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.svg "image/svg+xml")
set(rows "")
file(GLOB page_files CONFIGURE_DEPENDS status_page/*.html status_page/*.css status_page/*.js
     status_page/*.svg)
foreach(file IN LISTS page_files)
  get_filename_component(name ${file} NAME)
  get_filename_component(extension ${file} LAST_EXT)
  string(REPLACE "/status/index.html" "/" path /status/${name})
  read_literal(${file} text)
  string(APPEND rows "{\"${path}\", \"${type${extension}}\", ${text}},\n")
endforeach()
file(CONFIGURE OUTPUT status_page.inc CONTENT "@rows@" @ONLY)
set_source_files_properties(files.cpp openapi.cpp PROPERTIES INCLUDE_DIRECTORIES
                                                             ${CMAKE_CURRENT_BINARY_DIR})
