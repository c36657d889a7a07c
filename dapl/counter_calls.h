/* The extension's calls that read, print and switch the counters. */
#pragma once

#include <dat2/dat_ib_extensions.h>
#include <stdbool.h>

DAT_RETURN counters_query(DAT_HANDLE handle, int counter, DAT_UINT64 *values, bool reset);
DAT_RETURN counters_print(DAT_HANDLE handle, int counter, bool reset);
DAT_RETURN counters_switch(DAT_IA_HANDLE ia_handle, DAT_IA_COUNTER_TYPE type, bool on);
