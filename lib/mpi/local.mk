# The companion library, so that libvoxspan itself needs no MPI.

if HAVE_MPI
lib_LTLIBRARIES += libvoxspan-mpi.la
include_HEADERS = include/voxspan-mpi.h
pkgconfig_DATA += lib/mpi/voxspan-mpi.pc
endif
libvoxspan_mpi_la_SOURCES = lib/mpi/transport.c
libvoxspan_mpi_la_LDFLAGS = -version-info $(VXS_LIBRARY_VERSION) -no-undefined
libvoxspan_mpi_la_LIBADD = libvoxspan.la $(MPI_LIBS)
