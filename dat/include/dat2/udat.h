/*
 * uDAPL 2.0, the user-level API for remote direct memory access. Include this, and link with -ldat2.
 *
 * A program meets the parts in about this order:
 *
 *   dat_ia.h        open an adapter; dat_attributes.h tells its limits
 *   dat_memory.h    make a protection zone and register memory in it
 *   dat_evd.h       make queues for the events of dat_event.h; dat_cno.h waits on several
 *   dat_ep.h        make an endpoint and connect it
 *   dat_service.h   or listen, and accept
 *   dat_transfer.h  send, receive, write and read; dat_srq.h shares receives
 *
 * Every call returns a DAT_RETURN (dat_error.h). Besides the errors listed with it, any call may give
 * DAT_INVALID_HANDLE, DAT_INVALID_PARAMETER or DAT_INSUFFICIENT_RESOURCES, and an optional one
 * DAT_MODEL_NOT_SUPPORTED or DAT_NOT_IMPLEMENTED.
 *
 * Each object has a query call, which fills at least those fields of its parameters that a mask names.
 */
#ifndef _UDAT_H_
#define _UDAT_H_

#include <dat2/dat.h>
#include <dat2/dat_platform_specific.h>
#include <dat2/udat_config.h>
#include <dat2/udat_vendor_specific.h>

#endif
