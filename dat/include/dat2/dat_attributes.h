/* What an adapter and its provider can do, as dat_ia_query() reports it. */
#ifndef _DAT_ATTRIBUTES_H_
#define _DAT_ATTRIBUTES_H_

#include <dat2/dat_memory.h>
#include <dat2/dat_service.h>

/* The family of operations that dat_extension_op() offers on an adapter. */
typedef enum dat_extension {
	DAT_EXTENSION_NONE,
	DAT_EXTENSION_IB, /* Those of <dat2/dat_ib_extensions.h>. */
	DAT_EXTENSION_IW  /* iWARP's. */
} DAT_EXTENSION;

/* The same numbers, for the preprocessor. */
#define DAT_IB_EXTENSION 1
#define DAT_IW_EXTENSION 2

/* An adapter's identity and limits. The pointers lead into the provider, and are good until the adapter is closed. */
typedef struct dat_ia_attr {
	char adapter_name[DAT_NAME_MAX_LENGTH];
	char vendor_name[DAT_NAME_MAX_LENGTH];
	DAT_UINT32 hardware_version_major;
	DAT_UINT32 hardware_version_minor;
	DAT_UINT32 firmware_version_major;
	DAT_UINT32 firmware_version_minor;
	DAT_IA_ADDRESS_PTR ia_address_ptr; /* What peers pass to dat_ep_connect(). */

	DAT_COUNT max_eps;
	DAT_COUNT max_dto_per_ep;	    /* The depth of an endpoint's queue. */
	DAT_COUNT max_rdma_read_per_ep_in;  /* A peer's reads in progress on an endpoint. */
	DAT_COUNT max_rdma_read_per_ep_out; /* An endpoint's own reads in progress. */
	DAT_COUNT max_evds;
	DAT_COUNT max_evd_qlen;
	DAT_COUNT max_iov_segments_per_dto;
	DAT_COUNT max_lmrs;
	DAT_SEG_LENGTH max_lmr_block_size; /* Bytes in a region. */
	DAT_VADDR max_lmr_virtual_address; /* The highest address that can be registered. */
	DAT_COUNT max_pzs;
	DAT_SEG_LENGTH max_message_size; /* Bytes in a send. */
	DAT_SEG_LENGTH max_rdma_size;	 /* Bytes in an RDMA read or write. */
	DAT_COUNT max_rmrs;
	DAT_VADDR max_rmr_target_address; /* The highest address that a peer can reach. */
	DAT_COUNT max_srqs;
	DAT_COUNT max_ep_per_srq;
	DAT_COUNT max_recv_per_srq;
	DAT_COUNT max_iov_segments_per_rdma_read;
	DAT_COUNT max_iov_segments_per_rdma_write;
	DAT_COUNT max_rdma_read_in;  /* Peers' reads in progress on the adapter. */
	DAT_COUNT max_rdma_read_out; /* The adapter's own reads in progress. */

	/* Whether every endpoint can have its limit of reads, whatever the others have taken. */
	DAT_BOOLEAN max_rdma_read_per_ep_in_guaranteed;
	DAT_BOOLEAN max_rdma_read_per_ep_out_guaranteed;

	DAT_BOOLEAN zb_supported; /* DAT_VA_TYPE_ZB works. */
	DAT_EXTENSION extension_supported;
	DAT_COUNT extension_version; /* Such as DAT_IB_EXTENSION_VERSION. */

	/* Two arrays of further attributes, each after its length. */
	DAT_COUNT num_transport_attr;
	DAT_NAMED_ATTR *transport_attr;
	DAT_COUNT num_vendor_attr;
	DAT_NAMED_ATTR *vendor_attr;
} DAT_IA_ATTR;

/* One bit for each field of DAT_IA_ATTR. */
typedef DAT_UINT64 DAT_IA_ATTR_MASK;
#define DAT_IA_FIELD_NONE UINT64_C(0)
#define DAT_IA_FIELD_IA_ADAPTER_NAME UINT64_C(0x0000000001)
#define DAT_IA_FIELD_IA_VENDOR_NAME UINT64_C(0x0000000002)
#define DAT_IA_FIELD_IA_HARDWARE_MAJOR_VERSION UINT64_C(0x0000000004)
#define DAT_IA_FIELD_IA_HARDWARE_MINOR_VERSION UINT64_C(0x0000000008)
#define DAT_IA_FIELD_IA_FIRMWARE_MAJOR_VERSION UINT64_C(0x0000000010)
#define DAT_IA_FIELD_IA_FIRMWARE_MINOR_VERSION UINT64_C(0x0000000020)
#define DAT_IA_FIELD_IA_ADDRESS_PTR UINT64_C(0x0000000040)
#define DAT_IA_FIELD_IA_MAX_EPS UINT64_C(0x0000000080)
#define DAT_IA_FIELD_IA_MAX_DTO_PER_EP UINT64_C(0x0000000100)
#define DAT_IA_FIELD_IA_MAX_RDMA_READ_PER_EP_IN UINT64_C(0x0000000200)
#define DAT_IA_FIELD_IA_MAX_RDMA_READ_PER_EP_OUT UINT64_C(0x0000000400)
#define DAT_IA_FIELD_IA_MAX_EVDS UINT64_C(0x0000000800)
#define DAT_IA_FIELD_IA_MAX_EVD_QLEN UINT64_C(0x0000001000)
#define DAT_IA_FIELD_IA_MAX_IOV_SEGMENTS_PER_DTO UINT64_C(0x0000002000)
#define DAT_IA_FIELD_IA_MAX_LMRS UINT64_C(0x0000004000)
#define DAT_IA_FIELD_IA_MAX_LMR_BLOCK_SIZE UINT64_C(0x0000008000)
#define DAT_IA_FIELD_IA_MAX_LMR_VIRTUAL_ADDRESS UINT64_C(0x0000010000)
#define DAT_IA_FIELD_IA_MAX_PZS UINT64_C(0x0000020000)
#define DAT_IA_FIELD_IA_MAX_MESSAGE_SIZE UINT64_C(0x0000040000)
#define DAT_IA_FIELD_IA_MAX_RDMA_SIZE UINT64_C(0x0000080000)
#define DAT_IA_FIELD_IA_MAX_RMRS UINT64_C(0x0000100000)
#define DAT_IA_FIELD_IA_MAX_RMR_TARGET_ADDRESS UINT64_C(0x0000200000)
#define DAT_IA_FIELD_IA_MAX_SRQS UINT64_C(0x0000400000)
#define DAT_IA_FIELD_IA_MAX_EP_PER_SRQ UINT64_C(0x0000800000)
#define DAT_IA_FIELD_IA_MAX_RECV_PER_SRQ UINT64_C(0x0001000000)
#define DAT_IA_FIELD_IA_MAX_IOV_SEGMENTS_PER_RDMA_READ UINT64_C(0x0002000000)
#define DAT_IA_FIELD_IA_MAX_IOV_SEGMENTS_PER_RDMA_WRITE UINT64_C(0x0004000000)
#define DAT_IA_FIELD_IA_MAX_RDMA_READ_IN UINT64_C(0x0008000000)
#define DAT_IA_FIELD_IA_MAX_RDMA_READ_OUT UINT64_C(0x0010000000)
#define DAT_IA_FIELD_IA_MAX_RDMA_READ_PER_EP_IN_GUARANTEED UINT64_C(0x0020000000)
#define DAT_IA_FIELD_IA_MAX_RDMA_READ_PER_EP_OUT_GUARANTEED UINT64_C(0x0040000000)
#define DAT_IA_FIELD_IA_ZB_SUPPORTED UINT64_C(0x0080000000)
#define DAT_IA_FIELD_IA_EXTENSION UINT64_C(0x0100000000)
#define DAT_IA_FIELD_IA_EXTENSION_VERSION UINT64_C(0x0200000000)
#define DAT_IA_FIELD_IA_NUM_TRANSPORT_ATTR UINT64_C(0x0400000000)
#define DAT_IA_FIELD_IA_TRANSPORT_ATTR UINT64_C(0x0800000000)
#define DAT_IA_FIELD_IA_NUM_VENDOR_ATTR UINT64_C(0x1000000000)
#define DAT_IA_FIELD_IA_VENDOR_ATTR UINT64_C(0x2000000000)
#define DAT_IA_FIELD_ALL UINT64_C(0x3fffffffff)

/* Older names of fields and their bits. */
#define max_mtu_size max_message_size
#define max_rdma_read_per_ep max_rdma_read_per_ep_in
#define DAT_IA_FIELD_IA_MAX_MTU_SIZE DAT_IA_FIELD_IA_MAX_MESSAGE_SIZE
#define DAT_IA_FIELD_IA_MAX_DTO_PER_OP DAT_IA_FIELD_IA_MAX_RDMA_READ_PER_EP_IN
#define DAT_IA_FIELD_IA_EXTENSIONS_SUPPORTED DAT_IA_FIELD_IA_EXTENSION
#define DAT_IA_ALL DAT_IA_FIELD_ALL

/* Who has the array of triplets between a post's return and its completion. */
typedef enum dat_iov_ownership {
	DAT_IOV_CONSUMER = 0,	    /* The consumer, who may reuse it. */
	DAT_IOV_PROVIDER_NOMOD = 1, /* The provider, which only reads it. */
	DAT_IOV_PROVIDER_MOD = 2    /* The provider, which may change it. */
} DAT_IOV_OWNERSHIP;

/* How a highly available provider spreads load over its paths: not at all, by connection, or within one. */
typedef DAT_UINT32 DAT_HA_LB;
#define DAT_HA_LB_NONE ((DAT_HA_LB)0)
#define DAT_HA_LB_INTERCOMM ((DAT_HA_LB)1)
#define DAT_HA_LB_INTRACOMM ((DAT_HA_LB)2)

/* A provider's identity, and the choices that it has made where DAT leaves one. */
typedef struct dat_provider_attr {
	char provider_name[DAT_NAME_MAX_LENGTH];
	DAT_UINT32 provider_version_major;
	DAT_UINT32 provider_version_minor;
	DAT_UINT32 dapl_version_major; /* The version of the API. */
	DAT_UINT32 dapl_version_minor;
	DAT_MEM_TYPE lmr_mem_types_supported; /* Or-ed together. */
	DAT_IOV_OWNERSHIP iov_ownership_on_return;
	DAT_QOS dat_qos_supported;			 /* Or-ed together. */
	DAT_COMPLETION_FLAGS completion_flags_supported; /* Or-ed together. */
	DAT_BOOLEAN is_thread_safe;
	DAT_COUNT max_private_data_size; /* Bytes in a connect or an accept. */
	DAT_BOOLEAN supports_multipath;
	DAT_EP_CREATOR_FOR_PSP ep_creator;
	DAT_PZ_SUPPORT pz_support;
	DAT_UINT32 optimal_buffer_alignment; /* In bytes. */

	/* Whether two streams may share an EVD. Both indices run: software, CR, DTO, connection, RMR bind, async. */
	const DAT_BOOLEAN evd_stream_merging_supported[6][6];

	DAT_BOOLEAN srq_supported;
	DAT_COUNT srq_watermarks_supported;		/* Which watermarks work; 0 for none. */
	DAT_BOOLEAN srq_ep_pz_difference_supported;	/* An endpoint and its SRQ may differ in zone. */
	DAT_COUNT srq_info_supported;			/* Which counts dat_srq_query() knows; 0 for none. */
	DAT_COUNT ep_recv_info_supported;		/* The same for dat_ep_recv_query(). */
	DAT_BOOLEAN lmr_sync_req;			/* RDMA needs the dat_lmr_sync calls. */
	DAT_BOOLEAN dto_async_return_guaranteed;	/* A post never waits for its operation. */
	DAT_BOOLEAN rdma_write_for_rdma_read_req;	/* A read's local segments need remote write. */
	DAT_BOOLEAN rdma_read_lmr_rmr_context_exposure; /* A read shows their key to the peer. */
	DAT_RMR_SCOPE rmr_scope_supported;
	DAT_BOOLEAN is_signal_safe; /* A signal handler may make calls. */
	DAT_BOOLEAN ha_supported;   /* Connections survive the loss of a path. */
	DAT_HA_LB ha_loadbalancing;

	/* Further attributes, after their number. They are good until the adapter is closed. */
	DAT_COUNT num_provider_specific_attr;
	DAT_NAMED_ATTR *provider_specific_attr;
} DAT_PROVIDER_ATTR;

/* One bit for each field of DAT_PROVIDER_ATTR. */
typedef DAT_UINT64 DAT_PROVIDER_ATTR_MASK;
#define DAT_PROVIDER_FIELD_NONE UINT64_C(0)
#define DAT_PROVIDER_FIELD_PROVIDER_NAME UINT64_C(0x00000001)
#define DAT_PROVIDER_FIELD_PROVIDER_VERSION_MAJOR UINT64_C(0x00000002)
#define DAT_PROVIDER_FIELD_PROVIDER_VERSION_MINOR UINT64_C(0x00000004)
#define DAT_PROVIDER_FIELD_DAPL_VERSION_MAJOR UINT64_C(0x00000008)
#define DAT_PROVIDER_FIELD_DAPL_VERSION_MINOR UINT64_C(0x00000010)
#define DAT_PROVIDER_FIELD_LMR_MEM_TYPE_SUPPORTED UINT64_C(0x00000020)
#define DAT_PROVIDER_FIELD_IOV_OWNERSHIP UINT64_C(0x00000040)
#define DAT_PROVIDER_FIELD_DAT_QOS_SUPPORTED UINT64_C(0x00000080)
#define DAT_PROVIDER_FIELD_COMPLETION_FLAGS_SUPPORTED UINT64_C(0x00000100)
#define DAT_PROVIDER_FIELD_IS_THREAD_SAFE UINT64_C(0x00000200)
#define DAT_PROVIDER_FIELD_MAX_PRIVATE_DATA_SIZE UINT64_C(0x00000400)
#define DAT_PROVIDER_FIELD_SUPPORTS_MULTIPATH UINT64_C(0x00000800)
#define DAT_PROVIDER_FIELD_EP_CREATOR UINT64_C(0x00001000)
#define DAT_PROVIDER_FIELD_PZ_SUPPORT UINT64_C(0x00002000)
#define DAT_PROVIDER_FIELD_OPTIMAL_BUFFER_ALIGNMENT UINT64_C(0x00004000)
#define DAT_PROVIDER_FIELD_EVD_STREAM_MERGING_SUPPORTED UINT64_C(0x00008000)
#define DAT_PROVIDER_FIELD_SRQ_SUPPORTED UINT64_C(0x00010000)
#define DAT_PROVIDER_FIELD_SRQ_WATERMARKS_SUPPORTED UINT64_C(0x00020000)
#define DAT_PROVIDER_FIELD_SRQ_EP_PZ_DIFFERENCE_SUPPORTED UINT64_C(0x00040000)
#define DAT_PROVIDER_FIELD_SRQ_INFO_SUPPORTED UINT64_C(0x00080000)
#define DAT_PROVIDER_FIELD_EP_RECV_INFO_SUPPORTED UINT64_C(0x00100000)
#define DAT_PROVIDER_FIELD_LMR_SYNC_REQ UINT64_C(0x00200000)
#define DAT_PROVIDER_FIELD_DTO_ASYNC_RETURN_GUARANTEED UINT64_C(0x00400000)
#define DAT_PROVIDER_FIELD_RDMA_WRITE_FOR_RDMA_READ_REQ UINT64_C(0x00800000)
#define DAT_PROVIDER_FIELD_RDMA_READ_LMR_RMR_CONTEXT_EXPOSURE UINT64_C(0x01000000)
#define DAT_PROVIDER_FIELD_RMR_SCOPE_SUPPORTED UINT64_C(0x02000000)
#define DAT_PROVIDER_FIELD_IS_SIGNAL_SAFE UINT64_C(0x04000000)
#define DAT_PROVIDER_FIELD_HA_SUPPORTED UINT64_C(0x08000000)
#define DAT_PROVIDER_FIELD_HA_LB UINT64_C(0x10000000)
#define DAT_PROVIDER_FIELD_NUM_PROVIDER_SPECIFIC_ATTR UINT64_C(0x20000000)
#define DAT_PROVIDER_FIELD_PROVIDER_SPECIFIC_ATTR UINT64_C(0x40000000)
#define DAT_PROVIDER_FIELD_ALL UINT64_C(0x7fffffff)

#endif
