libvoxspan_la_SOURCES += lib/io/dense/dense.c
