/* The adapters and interfaces that a suite's dat.conf and prepare-guest set up. */
#pragma once

#include "test/support/side.h"

struct side *open_entry(const char *name);
/* Both kinds of open fail with that type of error, in silence. */
void assert_entry_fails(const char *name, DAT_RETURN_TYPE type);
void assert_address(const DAT_SOCK_ADDR *address, const char *expected);
/* The link is up again when the test has ended. */
void set_link(const char *interface, bool up);
