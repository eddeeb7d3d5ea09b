# The library is every source in the folders of lib/, so a new file needs no entry here.

lib_files = $(sort $(patsubst $(srcdir)/%,%,$(wildcard \
	$(addprefix $(srcdir)/lib/,*/$1 */*/$1))))

KERNEL_FOLDERS = $(sort $(dir $(call lib_files,*_kernels.h)))
KERNEL_LISTS = $(KERNEL_FOLDERS:=kernels.c)
LIB_SOURCES_ALL = $(filter-out lib/mpi/% %/kernels.c %.fatbin.c,$(call lib_files,*.c))

if HAVE_CUDA
KERNEL_FATBINS = $(KERNEL_LISTS:.c=.fatbin)
if HAVE_NCCL
LIB_UNUSED = lib/backend/cuda/nccl_absent.c
else
LIB_UNUSED = lib/backend/cuda/nccl.c
endif
else
LIB_UNUSED = lib/backend/cuda/%
endif

# Kernels take longest, so they start first.
LIB_C_FILES = $(KERNEL_FATBINS:=.c) $(KERNEL_LISTS) $(filter-out $(LIB_UNUSED),$(LIB_SOURCES_ALL))
LIB_OBJECTS = $(LIB_C_FILES:.c=.lo)

AM_CPPFLAGS += $(NIFTI_CPPFLAGS)

lib_LTLIBRARIES += libvoxspan.la
libvoxspan_la_SOURCES =
libvoxspan_la_LIBADD = $(LIB_OBJECTS)
# A folder changes when a source is deleted, which no remaining object would show.
libvoxspan_la_DEPENDENCIES = $(LIB_OBJECTS) $(addprefix $(srcdir)/,$(sort $(dir $(LIB_SOURCES_ALL))))
libvoxspan_la_LDFLAGS = -version-info $(VXS_LIBRARY_VERSION) -no-undefined \
	-export-symbols-regex '^vxs_'

# Libtool then compiles each source once, and puts the same objects in both libraries.
if BUILD_SHARED
LIB_COMPILE_ONCE = -shared
endif

$(LIB_OBJECTS): %.lo: %.c
	$(AM_V_CC)$(MKDIR_P) $(@D) && \
	$(LTCOMPILE) $(LIB_COMPILE_ONCE) -MMD -MP -MF $@.d -MT $@ -c -o $@ $<

# A folder's list of kernels. It depends on the folder, which changes when a file comes or goes.
$(KERNEL_LISTS): %/kernels.c: $(srcdir)/%/.
	$(AM_V_at)$(MKDIR_P) $(@D) && list=$$(printf '%s\n' \
		'#define VXSI_FATBIN $(call fatbin_symbol,$*/kernels)' '#include "backend/entries.h"' \
		$(patsubst $(srcdir)/lib/%,'#include "%"',$(sort $(wildcard $(srcdir)/$*/*_kernels.h)))) && \
	{ test -f $@ && test "$$list" = "$$(cat $@)" || echo "$$list" >$@; }

fatbin_symbol = $(subst /,_,$(1:lib/%=vxsi_%))
lib/%.fatbin.c: FATBIN_SYMBOL = $(call fatbin_symbol,$*)

$(KERNEL_FATBINS): %.fatbin: %.c config.status
	$(COMPILE_FATBIN)

-include $(wildcard $(LIB_OBJECTS:=.d))

EXTRA_DIST += $(LIB_SOURCES_ALL) $(call lib_files,*.h) $(call lib_files,*.cuh)
CLEANFILES += $(KERNEL_LISTS) $(LIB_OBJECTS) $(LIB_OBJECTS:=.d) $(LIB_OBJECTS:.lo=.o)

clean-local:
	rm -rf $(addsuffix .libs,$(sort $(dir $(LIB_OBJECTS))))
