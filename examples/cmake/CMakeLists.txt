cmake_minimum_required(VERSION 3.20)
project(glisa_example C)

find_program(GLISA glisa REQUIRED)

# Compiles SHADER into a header that TARGET can include, and again whenever one of its includes changes.
function(target_shader target shader)
  get_filename_component(name "${shader}" NAME)
  set(header "${CMAKE_CURRENT_BINARY_DIR}/shaders/${name}.h")
  add_custom_command(
    OUTPUT "${header}"
    COMMAND "${GLISA}" --emit c -MD "${shader}" -o "${header}"
    DEPENDS "${shader}"
    DEPFILE "${header}.d"
    VERBATIM)
  target_sources(${target} PRIVATE "${header}")
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/shaders")
endfunction()

# The program and its shaders are those of the Make example.
get_filename_component(sources ../make ABSOLUTE)
add_executable(main "${sources}/main.c")
target_shader(main "${sources}/shaders/fill.frag")
target_shader(main "${sources}/shaders/clear.comp")
