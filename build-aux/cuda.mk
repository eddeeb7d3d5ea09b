# Device code becomes a fat binary in a C array, so that libtool sees only C. To embed dir/name.cu
# as `const unsigned char name_fatbin[]`:
#
#     CUDA_KERNELS += dir/name.cu
#     if HAVE_CUDA
#     nodist_program_SOURCES = dir/name.fatbin.c
#     endif

FATBIN_SYMBOL = $(subst -,_,$(notdir $*))_fatbin
FATBINS = $(CUDA_KERNELS:.cu=.fatbin) $(KERNEL_FATBINS)
FATBIN_ARRAYS = $(FATBINS:=.c)

EXTRA_DIST += build-aux/embed $(CUDA_KERNELS)
CLEANFILES += $(FATBINS) $(FATBIN_ARRAYS) $(FATBINS:=.d)

VXS_V_NVCC = $(vxs_v_nvcc_$(V))
vxs_v_nvcc_ = $(vxs_v_nvcc_$(AM_DEFAULT_VERBOSITY))
vxs_v_nvcc_0 = @echo "  NVCC    " $@;

COMPILE_FATBIN = $(VXS_V_NVCC)$(MKDIR_P) $(@D) && $(NVCC) $(VXS_INCLUDES) $(NVCCFLAGS) \
	$(VXS_NVCCFLAGS) -MMD -MP -MF $@.d -MT $@ -fatbin -o $@ -x cu $<

# config.status stands for the flags, so that choosing other architectures recompiles.
$(CUDA_KERNELS:.cu=.fatbin): %.fatbin: %.cu config.status
	$(COMPILE_FATBIN)

$(FATBIN_ARRAYS): %.fatbin.c: %.fatbin build-aux/embed
	$(AM_V_GEN)$(SHELL) $(top_srcdir)/build-aux/embed $(FATBIN_SYMBOL) $< >$@.tmp && mv $@.tmp $@

-include $(wildcard $(FATBINS:=.d))
