/* All the objects and calls of DAT. Programs include <dat2/udat.h>. */
#ifndef _DAT_H_
#define _DAT_H_

#include <dat2/dat_attributes.h>
#include <dat2/dat_cno.h>
#include <dat2/dat_ep.h>
#include <dat2/dat_error.h>
#include <dat2/dat_evd.h>
#include <dat2/dat_event.h>
#include <dat2/dat_extension.h>
#include <dat2/dat_ia.h>
#include <dat2/dat_memory.h>
#include <dat2/dat_service.h>
#include <dat2/dat_srq.h>
#include <dat2/dat_transfer.h>
#include <dat2/dat_types.h>

#endif
