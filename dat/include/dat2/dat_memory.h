/* Protection zones, registered memory and the windows that peers get on it. */
#ifndef _DAT_MEMORY_H_
#define _DAT_MEMORY_H_

#include <dat2/dat_types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef DAT_UINT64 DAT_VADDR;	    /* An address in the process that owns the memory. */
typedef DAT_UINT64 DAT_VLEN;	    /* The length of a region. */
typedef DAT_UINT32 DAT_SEG_LENGTH;  /* The length of a segment or a message. */
typedef DAT_UINT32 DAT_LMR_CONTEXT; /* The key by which this process names a region. */
typedef DAT_UINT32 DAT_RMR_CONTEXT; /* The key by which a peer names it. */

/* A segment of this process's registered memory. */
typedef struct dat_lmr_triplet {
	DAT_VADDR virtual_address;
	DAT_SEG_LENGTH segment_length;
	DAT_LMR_CONTEXT lmr_context;
} DAT_LMR_TRIPLET;

/* A segment that a peer may reach. Its owner has to send it the three values. */
typedef struct dat_rmr_triplet {
	DAT_VADDR virtual_address;
	DAT_SEG_LENGTH segment_length;
	DAT_RMR_CONTEXT rmr_context;
} DAT_RMR_TRIPLET;

/* Rights to a region, to be or-ed together. Remote write may be given without local write. */
typedef enum dat_mem_priv_flags {
	DAT_MEM_PRIV_NONE_FLAG = 0x00,
	DAT_MEM_PRIV_LOCAL_READ_FLAG = 0x01,   /* The source of sends and RDMA writes. */
	DAT_MEM_PRIV_REMOTE_READ_FLAG = 0x02,  /* The source of a peer's RDMA reads. */
	DAT_MEM_PRIV_LOCAL_WRITE_FLAG = 0x10,  /* The target of receives and RDMA reads. */
	DAT_MEM_PRIV_REMOTE_WRITE_FLAG = 0x20, /* The target of a peer's RDMA writes. */
	DAT_MEM_PRIV_ALL_FLAG = 0x33,	       /* Those four, and no right of an extension's. */
	DAT_MEM_PRIV_EXTENSION_BASE = 0x40
} DAT_MEM_PRIV_FLAGS;
#define DAT_MEM_PRIV_READ_FLAG (DAT_MEM_PRIV_LOCAL_READ_FLAG | DAT_MEM_PRIV_REMOTE_READ_FLAG)
#define DAT_MEM_PRIV_WRITE_FLAG (DAT_MEM_PRIV_LOCAL_WRITE_FLAG | DAT_MEM_PRIV_REMOTE_WRITE_FLAG)

/* What a triplet's virtual_address holds. */
typedef enum dat_va_type {
	DAT_VA_TYPE_VA = 0, /* The address itself. */
	DAT_VA_TYPE_ZB = 1  /* Zero-based: an offset from the region's start. */
} DAT_VA_TYPE;

/* Protection zones */

typedef enum dat_pz_support {
	DAT_PZ_UNIQUE,	 /* A zone belongs to one process. */
	DAT_PZ_SHAREABLE /* Processes may share a zone. */
} DAT_PZ_SUPPORT;

typedef struct dat_pz_param {
	DAT_IA_HANDLE ia_handle;
} DAT_PZ_PARAM;

typedef enum dat_pz_param_mask {
	DAT_PZ_FIELD_IA_HANDLE = 0x01,
	DAT_PZ_FIELD_ALL = 0x01
} DAT_PZ_PARAM_MASK;

/* Makes a zone. An endpoint, and its peer, can reach only the memory that is registered in the endpoint's zone. */
DAT_RETURN dat_pz_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE *pz_handle);

DAT_RETURN dat_pz_query(DAT_PZ_HANDLE pz_handle, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param);

/* DAT_INVALID_STATE: an endpoint, a region or an SRQ still uses the zone. */
DAT_RETURN dat_pz_free(DAT_PZ_HANDLE pz_handle);

/* Local memory regions */

/* Which member of a DAT_REGION_DESCRIPTION is meant. */
typedef enum dat_mem_type {
	DAT_MEM_TYPE_VIRTUAL = 0x00,	   /* for_va */
	DAT_MEM_TYPE_LMR = 0x01,	   /* for_lmr_handle */
	DAT_MEM_TYPE_SHARED_VIRTUAL = 0x02 /* for_shared_memory */
} DAT_MEM_TYPE;

/* Points to a name that the processes which share some memory agree on. All its bytes count, nulls too. */
#define DAT_LMR_COOKIE_SIZE 40
typedef char (*DAT_LMR_COOKIE)[DAT_LMR_COOKIE_SIZE];

typedef struct dat_shared_memory {
	DAT_PVOID virtual_address; /* Where this process has it mapped. */
	DAT_LMR_COOKIE shared_memory_id;
} DAT_SHARED_MEMORY;

typedef union dat_region_description {
	DAT_PVOID for_va;	       /* The first byte. */
	DAT_LMR_HANDLE for_lmr_handle; /* The memory of an existing region. */
	DAT_SHARED_MEMORY for_shared_memory;
} DAT_REGION_DESCRIPTION;

/* The arguments and results of dat_lmr_create(). */
typedef struct dat_lmr_param {
	DAT_IA_HANDLE ia_handle;
	DAT_MEM_TYPE mem_type;
	DAT_REGION_DESCRIPTION region_desc;
	DAT_VLEN length;
	DAT_PZ_HANDLE pz_handle;
	DAT_MEM_PRIV_FLAGS mem_priv;
	DAT_VA_TYPE va_type;
	DAT_LMR_CONTEXT lmr_context;
	DAT_RMR_CONTEXT rmr_context;
	DAT_VLEN registered_size;
	DAT_VADDR registered_address;
} DAT_LMR_PARAM;

typedef enum dat_lmr_param_mask {
	DAT_LMR_FIELD_IA_HANDLE = 0x001,
	DAT_LMR_FIELD_MEM_TYPE = 0x002,
	DAT_LMR_FIELD_REGION_DESC = 0x004,
	DAT_LMR_FIELD_LENGTH = 0x008,
	DAT_LMR_FIELD_PZ_HANDLE = 0x010,
	DAT_LMR_FIELD_MEM_PRIV = 0x020,
	DAT_LMR_FIELD_VA_TYPE = 0x040,
	DAT_LMR_FIELD_LMR_CONTEXT = 0x080,
	DAT_LMR_FIELD_RMR_CONTEXT = 0x100,
	DAT_LMR_FIELD_REGISTERED_SIZE = 0x200,
	DAT_LMR_FIELD_REGISTERED_ADDRESS = 0x400,
	DAT_LMR_FIELD_ALL = 0x7ff
} DAT_LMR_PARAM_MASK;

/*
 * Registers length bytes for use in transfers. They must stay mapped until dat_lmr_free(). The last four outputs
 * may be null: the local key, the key for peers, and the range that was registered, which covers the one asked for.
 * DAT_INSUFFICIENT_RESOURCES: the device refused, often because of the limit on locked memory (ulimit -l).
 */
DAT_RETURN dat_lmr_create(DAT_IA_HANDLE ia_handle, DAT_MEM_TYPE mem_type, DAT_REGION_DESCRIPTION region,
			  DAT_VLEN length, DAT_PZ_HANDLE pz_handle, DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type,
			  DAT_LMR_HANDLE *lmr_handle, DAT_LMR_CONTEXT *lmr_context, DAT_RMR_CONTEXT *rmr_context,
			  DAT_VLEN *registered_size, DAT_VADDR *registered_address);

DAT_RETURN dat_lmr_query(DAT_LMR_HANDLE lmr_handle, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param);

/*
 * Ends the registration, and with it both keys. The memory itself is left alone.
 * DAT_INVALID_STATE: an RMR is still bound to the region.
 */
DAT_RETURN dat_lmr_free(DAT_LMR_HANDLE lmr_handle);

/* Shows this process's stores to a peer's later RDMA reads. Needed only where the provider sets lmr_sync_req. */
DAT_RETURN dat_lmr_sync_rdma_read(DAT_IA_HANDLE ia_handle, const DAT_LMR_TRIPLET *segments, DAT_VLEN num_segments);

/* Shows a peer's finished RDMA writes to this process. Needed only where the provider sets lmr_sync_req. */
DAT_RETURN dat_lmr_sync_rdma_write(DAT_IA_HANDLE ia_handle, const DAT_LMR_TRIPLET *segments, DAT_VLEN num_segments);

/* Remote memory regions */

/* Whose peers may use a window. */
typedef enum dat_rmr_scope {
	DAT_RMR_SCOPE_EP, /* That of the endpoint that bound it. */
	DAT_RMR_SCOPE_PZ, /* That of any endpoint in its zone. */
	DAT_RMR_SCOPE_ANY /* As a provider's attribute: both are offered. */
} DAT_RMR_SCOPE;

typedef struct dat_rmr_param {
	DAT_IA_HANDLE ia_handle;
	DAT_PZ_HANDLE pz_handle;
	DAT_LMR_TRIPLET lmr_triplet; /* The memory that it is bound to. */
	DAT_MEM_PRIV_FLAGS mem_priv;
	DAT_RMR_CONTEXT rmr_context; /* The key from the latest bind. */
	DAT_RMR_SCOPE rmr_scope;
	DAT_VA_TYPE va_type;
} DAT_RMR_PARAM;

typedef enum dat_rmr_param_mask {
	DAT_RMR_FIELD_IA_HANDLE = 0x01,
	DAT_RMR_FIELD_PZ_HANDLE = 0x02,
	DAT_RMR_FIELD_LMR_TRIPLET = 0x04,
	DAT_RMR_FIELD_MEM_PRIV = 0x08,
	DAT_RMR_FIELD_RMR_CONTEXT = 0x10,
	DAT_RMR_FIELD_RMR_SCOPE = 0x20,
	DAT_RMR_FIELD_VA_TYPE = 0x40,
	DAT_RMR_FIELD_ALL = 0x7f
} DAT_RMR_PARAM_MASK;

/* Makes an unbound window with DAT_RMR_SCOPE_PZ. */
DAT_RETURN dat_rmr_create(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *rmr_handle);

/* Makes an unbound window with DAT_RMR_SCOPE_EP. */
DAT_RETURN dat_rmr_create_for_ep(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *rmr_handle);

DAT_RETURN dat_rmr_query(DAT_RMR_HANDLE rmr_handle, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param);

/*
 * Moves the window to a segment of an LMR, under a new key; an empty segment unbinds it. The bind takes its turn on
 * the endpoint's request queue and ends with a DAT_RMR_BIND_COMPLETION_EVENT. The old key then stops working.
 * DAT_INVALID_STATE: the endpoint is not connected. DAT_PRIVILEGES_VIOLATION: the LMR's rights are too few.
 */
DAT_RETURN dat_rmr_bind(DAT_RMR_HANDLE rmr_handle, DAT_LMR_HANDLE lmr_handle, const DAT_LMR_TRIPLET *segment,
			DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep_handle,
			DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *rmr_context);

/* Unbinds the window and frees it. */
DAT_RETURN dat_rmr_free(DAT_RMR_HANDLE rmr_handle);

#ifdef __cplusplus
}
#endif

#endif
