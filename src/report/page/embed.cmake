# Writes page.html to OUTPUT as a C++ string, with each @FILE.css@ and @FILE.js@ replaced by that file.
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.html page)
string(REGEX MATCHALL "@[a-z]+\\.[a-z]+@" marks "${page}")
foreach(mark ${marks})
  string(REPLACE "@" "" name ${mark})
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${name} content)
  string(REPLACE ${mark} "${content}" page "${page}")
endforeach()
file(WRITE ${OUTPUT} "#include \"report/page_template.h\"
const std::string_view tegula::report::kPageTemplate = R\"page(${page})page\";
")
