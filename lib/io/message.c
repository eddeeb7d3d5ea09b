#include "io/message.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

void vxsi_set_system_error(const char *action)
{
    char cause[128];
    vxsi_set_error("%s: %s", action, strerror_r(errno, cause, sizeof cause));
}

vxsi_quoted vxsi_quote(const char *name)
{
    enum { LONGEST = 96, LONGEST_CHARACTER = 4 };
    vxsi_quoted quoted = {"\""};
    size_t length = 1;
    for (; *name; name++) {
        unsigned char byte = (unsigned char)*name;
        bool continues_character = (byte & 0xC0) == 0x80;
        if (length >= LONGEST + (continues_character ? LONGEST_CHARACTER : 0U)) {
            break;
        }
        length += (size_t)snprintf(quoted.text + length, sizeof quoted.text - length,
                                   byte < ' ' || byte == 0x7F ? "\\x%02x" : "%c", byte);
    }
    snprintf(quoted.text + length, sizeof quoted.text - length, "%s\"", *name ? "..." : "");
    return quoted;
}

const char *vxsi_file_kind(mode_t mode)
{
    if (S_ISDIR(mode)) {
        return "a directory";
    }
    if (S_ISFIFO(mode)) {
        return "a pipe";
    }
    return S_ISSOCK(mode) ? "a socket" : "a device";
}
