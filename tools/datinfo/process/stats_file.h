/* Reading one adapter's statistics, of which no value is trusted. */
#pragma once

#include "tools/datinfo/process/snapshot.h"

enum {
	LARGEST_STATS_MIB = 1024
};

/* Only PROCESS_OK fills the adapter. PROCESS_NO_DAT means that it is opening or closing just now. */
enum process_status stats_file_read(int fd, off_t size, struct adapter *adapter);
void adapter_free(const struct adapter *adapter);
