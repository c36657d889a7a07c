/* A provider is found by its whole DAT_PROVIDER_INFO: name, version and thread safety. */
#pragma once

#include <dat2/udat.h>
#include <stdbool.h>

/* Fails if the name does not fit. */
bool key_set_name(DAT_PROVIDER_INFO *key, const char *name);

/* For tsearch, on structures that begin with their key. */
int key_compare(const void *left_key, const void *right_key);
