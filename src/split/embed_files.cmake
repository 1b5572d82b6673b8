# Writes to OUTPUT a C++ initialiser with the name and the text of each of FILES.
set(entries "")
foreach(path ${FILES})
  file(READ ${path} text)
  file(RELATIVE_PATH name ${ROOT} ${path})
  string(REPLACE "src/split/" "" name ${name})
  string(APPEND entries "{\"${name}\", R\"tegula(${text})tegula\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${entries}")
