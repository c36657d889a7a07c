/* Reading a dat.conf that was saved as UTF-16 or UTF-32. */
#pragma once

#include <stddef.h>

/*
 * If the bytes are in a wide encoding, sets *utf8 to a copy for the caller to free, and *size to its size. Other text
 * is left alone, since names and paths must keep their bytes. Returns 0 or an errno value.
 */
int conf_narrow_text(const char *bytes, size_t *size, char **utf8);
