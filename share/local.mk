# The manual page and bash completion. The page is kept in git, because a cross build cannot run the
# command that it is generated from.

dist_man_MANS = share/voxspan.1

completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = share/completions/voxspan

EXTRA_DIST += share/update-manual

.PHONY: update-manual
update-manual: tools/voxspan$(EXEEXT)
	$(AM_V_GEN)bash $(srcdir)/share/update-manual tools/voxspan <$(srcdir)/share/voxspan.1 >page.tmp && \
		mv page.tmp $(srcdir)/share/voxspan.1
