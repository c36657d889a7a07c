/* Where the code under test came from. Another DAPL may be installed under the same names. */
#pragma once

#include "test/support/side.h"

/* The real path of a file in this program's build, such as "lib/libdat2.so.2". */
char *build_path(const char *relative);
const char *provider_library(const struct side *side);
void assert_libraries_are_ours(void);
