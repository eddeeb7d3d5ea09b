# What other programs' builds need beside voxspan.pc: the CMake package, and stand-ins for cc -static.

cmakedir = $(libdir)/cmake/voxspan
cmake_DATA = voxspan-config.cmake voxspan-config-version.cmake

# Made here and not by configure, since make may be given other folders.
$(cmake_DATA): %: $(srcdir)/build-aux/%.in Makefile
	$(AM_V_GEN)sed -e 's|[@]libdir@|$(libdir)|; s|[@]includedir@|$(includedir)|' \
		-e 's|[@]VERSION@|$(PACKAGE_VERSION)|; s|[@]LIBS@|$(VXS_DEPENDENCY_LIBS)|' \
		-e 's|[@]MPI_CPPFLAGS@|$(MPI_CPPFLAGS)|; s|[@]MPI_LIBS@|$(MPI_LIBS)|' \
		-e 's|[@]HAS_SHARED@|$(enable_shared)|; s|[@]HAS_STATIC@|$(enable_static)|' \
		-e 's|[@]HAS_MPI@|$(vxs_has_mpi)|' $< >$@.tmp && mv $@.tmp $@

if HAVE_MPI
vxs_has_mpi = yes
else
vxs_has_mpi = no
endif

if NEEDS_STAND_INS
lib_LIBRARIES = libvoxspan-optional.a
linkerscriptdir = $(libdir)
linkerscript_DATA = libvoxspan-optional.so
endif
libvoxspan_optional_a_SOURCES = build-aux/no_isal.c build-aux/no_libzip.c build-aux/stand_in.h

libvoxspan-optional.so: Makefile
	$(AM_V_GEN)printf '%s\n' '/* GNU ld script: the libraries that cc -static must do without. */' \
		'INPUT($(VXS_SHARED_ONLY_LIBS))' >$@

CLEANFILES += $(cmake_DATA) libvoxspan-optional.so
EXTRA_DIST += build-aux/voxspan-config.cmake.in build-aux/voxspan-config-version.cmake.in
