# embed_text(TARGET SYMBOL TEMPLATE PARTS...) adds `const unsigned char SYMBOL[]` to the target: the
# text of TEMPLATE, ended by a zero, with each @NAME@ replaced by the part with that file name.
# This file is also the script that the build runs to write it.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(embed_text target symbol template)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DTEMPLATE=${template} "-DPARTS=${ARGN}"
              -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${template} ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endfunction()
  return()
endif()

cmake_minimum_required(VERSION 3.20)
file(READ ${TEMPLATE} text)
foreach(part IN LISTS PARTS)
  get_filename_component(name ${part} NAME)
  file(READ ${part} content)
  string(REPLACE "@${name}@" "${content}" text "${text}")
endforeach()

# Bytes, since C promises string literals of only 4,095 characters.
string(HEX "${text}" digits)
string(REGEX REPLACE "(..)" "0x\\1,\n" bytes "${digits}")
file(WRITE ${OUTPUT} "const unsigned char ${SYMBOL}[] = {\n${bytes}0};\n")
