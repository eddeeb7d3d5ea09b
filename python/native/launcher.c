/* The `voxspan` that pip installs. It runs the command in the package's library, without starting
 * Python. One wheel serves every Python, so the way from bin/ to the package is not known when this
 * is linked, and it looks in each place that installers use. */
#include "command.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* From the folder above bin/: an environment or a prefix, then pip's --target, then its --home. */
#define LIBRARIES "{lib*/py*/*-packages/,,lib*/python/}voxspan/libvoxspan-python.so"

/* A pattern that matches only this program's folder. */
static bool find_folder(char pattern[static 2 * PATH_MAX])
{
    char path[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) {
        return false;
    }
    const char *end = strrchr(path, '/');
    for (const char *letter = path; letter < end; letter++) {
        if (strchr("\\*?[]{},", *letter)) {
            *pattern++ = '\\';
        }
        *pattern++ = *letter;
    }
    *pattern = '\0';
    return true;
}

/* Several Pythons may share a prefix, each with another version of the package. */
static void *load_if_ours(const char *path)
{
    __typeof__(vxs_version) *version = NULL;
    void *library = dlopen(path, RTLD_LAZY);
    if (!library) {
        fprintf(stderr, "voxspan: %s\n", dlerror());
        return NULL;
    }
    *(void **)&version = dlsym(library, "vxs_version");
    return version && strcmp(version(), PACKAGE_VERSION) == 0 ? library : NULL;
}

static void *load_library(void)
{
    char folder[2 * PATH_MAX], pattern[sizeof folder + sizeof "/../" LIBRARIES];
    glob_t found = {0};
    void *library = NULL;
    if (find_folder(folder)) {
        snprintf(pattern, sizeof pattern, "%s/../" LIBRARIES, folder);
        glob(pattern, GLOB_BRACE, NULL, &found);
    }
    for (size_t i = 0; !library && i < found.gl_pathc; i++) {
        library = load_if_ours(found.gl_pathv[i]);
    }
    globfree(&found);
    return library;
}

int main(int argc, char **argv)
{
    __typeof__(vxsp_command) *command = NULL;
    void *library = load_library();
    *(void **)&command = library ? dlsym(library, "vxsp_command") : NULL;
    if (!command) {
        fputs("voxspan: cannot load the Python package voxspan " PACKAGE_VERSION
              " that this command came with; install it again. To run the command from another "
              "folder, link to it instead of copying it\n",
              stderr);
        return 1;
    }
    return command(argc, argv);
}
