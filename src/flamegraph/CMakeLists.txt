perflet_library(flamegraph profiles)

# The scripts share one scope, and run in this order.
foreach(name page.html page.css palette.css states.css words.js data.js sums.js boxes.js canvas.js
             flames.js tooltip.js timeline.js table.js main.js)
  list(APPEND files ${name} ${CMAKE_CURRENT_SOURCE_DIR}/page/${name})
endforeach()
perflet_embed(flamegraph perflet::flamegraph::page_files ${files})
