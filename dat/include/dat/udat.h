/*
 * uDAPL 1.2 for old source code. Include this, and link with -ldat. New programs include <dat2/udat.h>.
 *
 * What 1.2 and 2.0 share comes from the headers of 2.0, which document it. What differs is defined under a name with
 * the prefix dat12, and the macros below give it its old name. They come last, as the definitions use both versions.
 */
#ifndef DAT12_UDAT_H
#define DAT12_UDAT_H

#include <dat/dat12_adapter.h>
#include <dat/dat12_endpoint.h>
#include <dat/dat12_event.h>
#include <dat/dat12_memory.h>
#include <dat/dat12_transfer.h>

#undef DAT_VERSION_MAJOR
#undef DAT_VERSION_MINOR
#define DAT_VERSION_MAJOR 1
#define DAT_VERSION_MINOR 2

/* The extensions take 2.0's triplets unchecked, so a use of one must fail to build. */
#undef DAT_EXTENSIONS
#define dat_extension_op dat12_has_no_extensions

/* In 1.2 this is a whole return code, and not a type. */
#define DAT_NOT_IMPLEMENTED (DAT_CLASS_ERROR | DAT_TYPE_MASK)

#define DAT_SRQ_STATE_OPERATIONAL DAT12_SRQ_STATE_OPERATIONAL
#define DAT_SRQ_STATE_ERROR DAT12_SRQ_STATE_ERROR

/* Structures, and their tags */
#define DAT_CNO_PARAM DAT12_CNO_PARAM
#define dat_cno_param dat12_cno_param
#define DAT_DTO_COMPLETION_EVENT_DATA DAT12_DTO_COMPLETION_EVENT_DATA
#define dat_dto_completion_event_data dat12_dto_completion_event_data
#define DAT_EP_ATTR DAT12_EP_ATTR
#define dat_ep_attr dat12_ep_attr
#define DAT_EP_PARAM DAT12_EP_PARAM
#define dat_ep_param dat12_ep_param
#define DAT_EVENT DAT12_EVENT
#define dat_event dat12_event
#define DAT_EVENT_DATA DAT12_EVENT_DATA
#define dat_event_data dat12_event_data
#define DAT_IA_ATTR DAT12_IA_ATTR
#define dat_ia_attr dat12_ia_attr
#define DAT_LMR_PARAM DAT12_LMR_PARAM
#define dat_lmr_param dat12_lmr_param
#define DAT_LMR_TRIPLET DAT12_LMR_TRIPLET
#define dat_lmr_triplet dat12_lmr_triplet
#define DAT_PROVIDER_ATTR DAT12_PROVIDER_ATTR
#define dat_provider_attr dat12_provider_attr
#define DAT_RMR_PARAM DAT12_RMR_PARAM
#define dat_rmr_param dat12_rmr_param
#define DAT_RMR_TRIPLET DAT12_RMR_TRIPLET
#define dat_rmr_triplet dat12_rmr_triplet

/* Calls */
#define dat_cno_query dat12_cno_query
#define dat_cr_reject dat12_cr_reject
#define dat_ep_create dat12_ep_create
#define dat_ep_create_with_srq dat12_ep_create_with_srq
#define dat_ep_modify dat12_ep_modify
#define dat_ep_post_rdma_read dat12_ep_post_rdma_read
#define dat_ep_post_rdma_write dat12_ep_post_rdma_write
#define dat_ep_post_recv dat12_ep_post_recv
#define dat_ep_post_send dat12_ep_post_send
#define dat_ep_query dat12_ep_query
#define dat_evd_dequeue dat12_evd_dequeue
#define dat_evd_post_se dat12_evd_post_se
#define dat_evd_wait dat12_evd_wait
#define dat_ia_close dat12_ia_close
#define dat_ia_openv dat12_ia_openv
#define dat_ia_query dat12_ia_query
#define dat_lmr_create dat12_lmr_create
#define dat_lmr_free dat12_lmr_free
#define dat_lmr_query dat12_lmr_query
#define dat_lmr_sync_rdma_read dat12_lmr_sync_rdma_read
#define dat_lmr_sync_rdma_write dat12_lmr_sync_rdma_write
#define dat_registry_list_providers dat12_registry_list_providers
#define dat_rmr_bind dat12_rmr_bind
#define dat_rmr_query dat12_rmr_query
#define dat_srq_post_recv dat12_srq_post_recv
#define dat_srq_query dat12_srq_query

/* The masks whose bits moved when 2.0 added members */
#define DAT_CNO_FIELD_AGENT ((DAT_CNO_PARAM_MASK)0x2)
#define DAT_CNO_FIELD_ALL ((DAT_CNO_PARAM_MASK)0x3)

#define DAT_LMR_FIELD_LMR_CONTEXT ((DAT_LMR_PARAM_MASK)0x040)
#define DAT_LMR_FIELD_RMR_CONTEXT ((DAT_LMR_PARAM_MASK)0x080)
#define DAT_LMR_FIELD_REGISTERED_SIZE ((DAT_LMR_PARAM_MASK)0x100)
#define DAT_LMR_FIELD_REGISTERED_ADDRESS ((DAT_LMR_PARAM_MASK)0x200)
#define DAT_LMR_FIELD_ALL ((DAT_LMR_PARAM_MASK)0x3ff)
#define DAT_RMR_FIELD_ALL ((DAT_RMR_PARAM_MASK)0x1f)

#undef DAT_EP_FIELD_LOCAL_IA_ADDRESS_PTR
#undef DAT_EP_FIELD_LOCAL_PORT_QUAL
#undef DAT_EP_FIELD_REMOTE_IA_ADDRESS_PTR
#undef DAT_EP_FIELD_REMOTE_PORT_QUAL
#undef DAT_EP_FIELD_PZ_HANDLE
#undef DAT_EP_FIELD_RECV_EVD_HANDLE
#undef DAT_EP_FIELD_REQUEST_EVD_HANDLE
#undef DAT_EP_FIELD_CONNECT_EVD_HANDLE
#undef DAT_EP_FIELD_SRQ_HANDLE
#undef DAT_EP_FIELD_ALL
#define DAT_EP_FIELD_LOCAL_IA_ADDRESS_PTR UINT64_C(0x00000004)
#define DAT_EP_FIELD_LOCAL_PORT_QUAL UINT64_C(0x00000008)
#define DAT_EP_FIELD_REMOTE_IA_ADDRESS_PTR UINT64_C(0x00000010)
#define DAT_EP_FIELD_REMOTE_PORT_QUAL UINT64_C(0x00000020)
#define DAT_EP_FIELD_PZ_HANDLE UINT64_C(0x00000040)
#define DAT_EP_FIELD_RECV_EVD_HANDLE UINT64_C(0x00000080)
#define DAT_EP_FIELD_REQUEST_EVD_HANDLE UINT64_C(0x00000100)
#define DAT_EP_FIELD_CONNECT_EVD_HANDLE UINT64_C(0x00000200)
#define DAT_EP_FIELD_SRQ_HANDLE UINT64_C(0x00000400)
#define DAT_EP_FIELD_ALL UINT64_C(0x7ffff7ff)

#undef DAT_IA_FIELD_IA_NUM_TRANSPORT_ATTR
#undef DAT_IA_FIELD_IA_TRANSPORT_ATTR
#undef DAT_IA_FIELD_IA_NUM_VENDOR_ATTR
#undef DAT_IA_FIELD_IA_VENDOR_ATTR
#undef DAT_IA_FIELD_ALL
#define DAT_IA_FIELD_IA_NUM_TRANSPORT_ATTR UINT64_C(0x080000000)
#define DAT_IA_FIELD_IA_TRANSPORT_ATTR UINT64_C(0x100000000)
#define DAT_IA_FIELD_IA_NUM_VENDOR_ATTR UINT64_C(0x200000000)
#define DAT_IA_FIELD_IA_VENDOR_ATTR UINT64_C(0x400000000)
#define DAT_IA_FIELD_ALL UINT64_C(0x7ffffffff)

#undef DAT_PROVIDER_FIELD_NUM_PROVIDER_SPECIFIC_ATTR
#undef DAT_PROVIDER_FIELD_PROVIDER_SPECIFIC_ATTR
#undef DAT_PROVIDER_FIELD_ALL
#define DAT_PROVIDER_FIELD_NUM_PROVIDER_SPECIFIC_ATTR UINT64_C(0x1000000)
#define DAT_PROVIDER_FIELD_PROVIDER_SPECIFIC_ATTR UINT64_C(0x2000000)
#define DAT_PROVIDER_FIELD_ALL UINT64_C(0x3ffffff)

#endif
