/* The place for a vendor's additions to DAT. There are none. */
#ifndef _DAT_VENDOR_SPECIFIC_H_
#define _DAT_VENDOR_SPECIFIC_H_

#include <dat2/udat_config.h>

#endif
