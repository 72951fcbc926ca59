# Run with -P. Has the program PERFLET write its man pages and completions into FOLDER.
function(write path)
  execute_process(COMMAND ${PERFLET} help ${ARGN} OUTPUT_FILE ${FOLDER}/${path}
                  COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${FOLDER})
file(MAKE_DIRECTORY ${FOLDER}/man1 ${FOLDER}/bash ${FOLDER}/zsh)

write(man1/perflet.1 --format man)
file(STRINGS ${FOLDER}/man1/perflet.1 references REGEX "^\\.BR perflet-")
list(TRANSFORM references REPLACE "^\\.BR perflet-([a-z]+) .*" "\\1" OUTPUT_VARIABLE commands)
foreach(command ${commands})
  write(man1/perflet-${command}.1 --format man ${command})
endforeach()

write(zsh/_perflet --format zsh)
write(bash/perflet --format bash)
