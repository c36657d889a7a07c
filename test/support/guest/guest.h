/* The adapters and interfaces that a suite's dat.conf and prepare-guest set up. */
#pragma once

#include "test/support/side.h"

struct side *open_entry(const char *name);
/* Both kinds of open fail with that type of error, in silence. */
void assert_entry_fails(const char *name, DAT_RETURN_TYPE type);
/* A query succeeds, and names that device. */
void assert_entry_is_on(const char *name, const char *device);
void assert_address(const DAT_SOCK_ADDR *address, const char *expected);
/* The link is up again when the test has ended. */
void set_link(const char *interface, bool up);
/* Adds a Soft-RoCE device, which is gone again when the test has ended. */
void add_device(const char *name, const char *interface);
/* Takes the very pointer that add_device was given. */
void remove_device(const char *name);
