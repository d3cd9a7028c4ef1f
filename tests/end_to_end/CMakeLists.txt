find_library(NUMBERHUB_FAKETIME libfaketimeMT.so.1 PATH_SUFFIXES faketime)
set(environment TESTED_PROGRAM=$<TARGET_FILE:numberhub> TESTED_SANITIZERS=${NUMBERHUB_SANITIZE}
                FAKETIME_LIBRARY=${NUMBERHUB_FAKETIME})

file(GLOB files CONFIGURE_DEPENDS *_test.py)
foreach(file IN LISTS files)
  get_filename_component(module ${file} NAME_WE)
  string(REGEX REPLACE "(.*)_test" "end_to_end/\\1" name ${module})
  add_test(NAME ${name} COMMAND ${NUMBERHUB_PYTHON} -B -m unittest -v ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}")
endforeach()
