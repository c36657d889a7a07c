/**
 * @file
 * The user-level API for remote direct memory access, uDAPL 2.0.
 *
 * DAT lets a program send messages to another, and read and write that program's memory, over InfiniBand, RoCE, iWARP,
 * shared memory or TCP. The program, which DAT calls the consumer, links with the registry. When it opens an adapter
 * by name, the registry loads the provider that dat.conf(5) gives for that name. datinfo(1) lists the names that work.
 *
 * A program takes these steps, in about this order.
 *
 * @li It opens an interface adapter (IA) with dat_ia_open(), and learns its limits from dat_ia_query().
 * @li It makes a protection zone (PZ) with dat_pz_create(), and registers memory in it with dat_lmr_create().
 * @li It makes event dispatchers (EVDs), which are queues of events, with dat_evd_create(). To wait on several at
 *     once, it uses dat_cno_create().
 * @li It makes an endpoint (EP) with dat_ep_create(), and offers buffers for messages with dat_ep_post_recv().
 *     Endpoints can share their buffers through dat_srq_create().
 * @li One side listens with dat_psp_create() and accepts with dat_cr_accept(). The other calls dat_ep_connect().
 * @li It transfers data with dat_ep_post_send(), dat_ep_post_rdma_write() and dat_ep_post_rdma_read(), and takes
 *     their completions with dat_evd_wait() or dat_evd_dequeue().
 * @li It ends with dat_ep_disconnect() and dat_ia_close().
 *
 * Each object has a query call, which fills at least those fields of its parameters that a mask names. With Dapple's
 * providers every call is thread-safe. In a forked child, the parent's handles are invalid.
 *
 * Source that was written for DAT 1.2 includes dat/udat.h instead. Its calls have the same names, but some of their
 * arguments and structures differ from those in these pages.
 *
 * @return Every call returns a DAT_RETURN, which is DAT_SUCCESS or an error. An error has a type, and a subtype that
 *     names the handle, argument or state at fault. Compare DAT_GET_TYPE(code) with the types, and get their names from
 *     dat_strerror(). Besides the errors that are listed with it, any call may give these.
 * @retval DAT_INVALID_HANDLE A handle is null, freed, or of the wrong kind.
 * @retval DAT_INVALID_PARAMETER An argument is out of range, or a pointer that is needed is null.
 * @retval DAT_INSUFFICIENT_RESOURCES Memory, queue slots or the device's objects have run out.
 * @retval DAT_MODEL_NOT_SUPPORTED The call is optional, and the adapter lacks the feature.
 * @retval DAT_NOT_IMPLEMENTED The call is optional, and the provider does not have it.
 * @see datperf(1)
 */
#ifndef _UDAT_H_
#define _UDAT_H_

#include <dat2/dat.h>
#include <dat2/dat_platform_specific.h>
#include <dat2/udat_config.h>
#include <dat2/udat_vendor_specific.h>

#endif
