# Device code becomes a fat binary in a C array, so that libtool sees only C. To embed dir/name.cu
# as `const unsigned char name_fatbin[]`:
#
#     CUDA_KERNELS += dir/name.cu
#     if HAVE_CUDA
#     nodist_program_SOURCES = dir/name.fatbin.c
#     endif

FATBIN_SYMBOL = $(subst -,_,$(notdir $*))_fatbin
FATBINS = $(CUDA_KERNELS:.cu=.fatbin)
FATBIN_ARRAYS = $(FATBINS:=.c)

EXTRA_DIST += build-aux/embed $(CUDA_KERNELS)
CLEANFILES += $(FATBINS) $(FATBIN_ARRAYS) $(FATBINS:=.d)

CUDA_KERNELS += lib/backend/cuda/kernels.cu
lib/backend/cuda/kernels.fatbin.c: FATBIN_SYMBOL = vxsi_cuda_fatbin

if HAVE_CUDA
nodist_libvoxspan_la_SOURCES += lib/backend/cuda/kernels.fatbin.c
endif

VXS_V_NVCC = $(vxs_v_nvcc_$(V))
vxs_v_nvcc_ = $(vxs_v_nvcc_$(AM_DEFAULT_VERBOSITY))
vxs_v_nvcc_0 = @echo "  NVCC    " $@;

# config.status stands for the flags, so that choosing other architectures recompiles.
$(FATBINS): %.fatbin: %.cu config.status
	$(AM_V_at)$(MKDIR_P) $(@D)
	$(VXS_V_NVCC)$(NVCC) $(VXS_INCLUDES) $(NVCCFLAGS) $(VXS_NVCCFLAGS) \
		-MMD -MP -MF $@.d -MT $@ -fatbin -o $@ $<

$(FATBIN_ARRAYS): %.fatbin.c: %.fatbin build-aux/embed
	$(AM_V_GEN)$(SHELL) $(top_srcdir)/build-aux/embed $(FATBIN_SYMBOL) $< >$@.tmp && mv $@.tmp $@

-include $(wildcard $(FATBINS:=.d))
