/* Folded keys, through which a peer sees a layout as one range. */
#pragma once

#include <dat2/datx.h>
#include <stdarg.h>

/* The arguments are those of datx_key_fold, after the zone. */
DAT_RETURN folded_key_create(DAT_PZ_HANDLE pz_handle, va_list arguments);
DAT_RETURN folded_key_free(DATX_KEY_HANDLE key_handle);
