libvoxspan_la_SOURCES += lib/io/nvdb/nvdb.c
