/**
 * @file
 * Protection zones, registered memory (LMRs) and the windows (RMRs) that peers get on it.
 *
 * @param ia_handle The adapter.
 * @param pz_handle The protection zone.
 * @param lmr_handle The region.
 * @param rmr_handle The window.
 * @param va_type DAT_VA_TYPE_VA. Dapple's providers have no zero-based addresses.
 * @param segments The segments of registered memory.
 * @param num_segments The number of segments.
 */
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

/**
 * Makes a protection zone.
 *
 * An endpoint, and its peer, can reach only the memory that is registered in the endpoint's zone.
 *
 * @param pz_handle Receives the zone.
 * @see dat_lmr_create(), dat_ep_create(), dat_pz_free()
 */
DAT_RETURN dat_pz_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE *pz_handle);

/**
 * Gives the parameters of a protection zone.
 *
 * The only parameter is the zone's adapter.
 *
 * @param mask The fields wanted, such as DAT_PZ_FIELD_ALL. Others may be filled too.
 * @param param Receives the parameters.
 * @see dat_pz_create()
 */
DAT_RETURN dat_pz_query(DAT_PZ_HANDLE pz_handle, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param);

/**
 * Frees a protection zone.
 *
 * First free everything that was made in it.
 *
 * @retval DAT_INVALID_STATE An endpoint, a region, a window or an SRQ still uses the zone.
 * @see dat_pz_create()
 */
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

/**
 * Registers memory for use in transfers.
 *
 * The memory must stay mapped until dat_lmr_free(). Each of the last four outputs may be null.
 *
 * @param mem_type Which member of @p region is meant.
 * @param region Where the memory is.
 * @param length The number of bytes.
 * @param pz_handle The zone whose endpoints may use the memory.
 * @param privileges What this process and its peers may do with it.
 * @param lmr_handle Receives the region.
 * @param lmr_context Receives the key by which this process names the region.
 * @param rmr_context Receives the key by which peers name it.
 * @param registered_size Receives the length of the range that was registered, which covers the one that was asked for.
 * @param registered_address Receives the start of that range.
 * @retval DAT_INSUFFICIENT_RESOURCES The device refused, often because of the limit on locked memory (ulimit -l).
 * @retval DAT_INVALID_PARAMETER The address is null, @p length is 0, or @p privileges has an unknown flag.
 * @retval DAT_MODEL_NOT_SUPPORTED @p va_type is DAT_VA_TYPE_ZB.
 * @see dat_pz_create(), dat_ep_post_send(), dat_rmr_bind()
 */
DAT_RETURN dat_lmr_create(DAT_IA_HANDLE ia_handle, DAT_MEM_TYPE mem_type, DAT_REGION_DESCRIPTION region,
			  DAT_VLEN length, DAT_PZ_HANDLE pz_handle, DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type,
			  DAT_LMR_HANDLE *lmr_handle, DAT_LMR_CONTEXT *lmr_context, DAT_RMR_CONTEXT *rmr_context,
			  DAT_VLEN *registered_size, DAT_VADDR *registered_address);

/**
 * Gives the parameters of a registered region.
 *
 * The parameters are the arguments and results of dat_lmr_create().
 *
 * @param mask The fields wanted, such as DAT_LMR_FIELD_ALL. Others may be filled too.
 * @param param Receives the parameters.
 */
DAT_RETURN dat_lmr_query(DAT_LMR_HANDLE lmr_handle, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param);

/**
 * Ends the registration of a region.
 *
 * Both of the region's keys stop working. The memory itself is left alone.
 *
 * @retval DAT_INVALID_STATE A window is still bound to the region, or the bind that moves it away has not completed.
 * @see dat_lmr_create(), dat_rmr_free()
 */
DAT_RETURN dat_lmr_free(DAT_LMR_HANDLE lmr_handle);

/**
 * Shows this process's stores to a peer's later RDMA reads.
 *
 * The call is needed only where the provider sets the attribute lmr_sync_req.
 *
 * @see dat_lmr_sync_rdma_write(), dat_ep_post_rdma_read(), dat_ia_query()
 */
DAT_RETURN dat_lmr_sync_rdma_read(DAT_IA_HANDLE ia_handle, const DAT_LMR_TRIPLET *segments, DAT_VLEN num_segments);

/**
 * Shows a peer's finished RDMA writes to this process.
 *
 * The call is needed only where the provider sets the attribute lmr_sync_req.
 *
 * @see dat_lmr_sync_rdma_read(), dat_ep_post_rdma_write(), dat_ia_query()
 */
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

/**
 * Makes a window for the peers of a whole zone.
 *
 * The window has DAT_RMR_SCOPE_PZ, so the peer of any endpoint in the zone may use it. It is unbound until
 * dat_rmr_bind().
 *
 * @param rmr_handle Receives the window.
 * @retval DAT_MODEL_NOT_SUPPORTED The device has no such windows.
 * @see dat_rmr_create_for_ep(), dat_rmr_free()
 */
DAT_RETURN dat_rmr_create(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *rmr_handle);

/**
 * Makes a window for the peer of one endpoint.
 *
 * The window has DAT_RMR_SCOPE_EP, so only the peer of the endpoint that binds it may use it. It is unbound until
 * dat_rmr_bind(). That peer can revoke its key with dat_ep_post_send_with_invalidate().
 *
 * @param rmr_handle Receives the window.
 * @retval DAT_MODEL_NOT_SUPPORTED The device has no such windows.
 * @see dat_rmr_create(), dat_rmr_free()
 */
DAT_RETURN dat_rmr_create_for_ep(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *rmr_handle);

/**
 * Gives the parameters of a window.
 *
 * The parameters include the memory that it is bound to, and the key from the latest dat_rmr_bind().
 *
 * @param mask The fields wanted, such as DAT_RMR_FIELD_ALL. Others may be filled too.
 * @param param Receives the parameters.
 */
DAT_RETURN dat_rmr_query(DAT_RMR_HANDLE rmr_handle, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param);

/**
 * Moves a window to a segment of a region, under a new key.
 *
 * The bind takes its turn on the endpoint's request queue, and ends with a DAT_RMR_BIND_COMPLETION_EVENT. The old key
 * then stops working. If the bind fails or is flushed, the window becomes unbound.
 *
 * @param lmr_handle The region that holds the segment.
 * @param segment The memory to offer. An empty segment unbinds the window.
 * @param privileges What peers may do through the window.
 * @param ep_handle The endpoint whose request queue carries the bind.
 * @param cookie A value that comes back in the completion.
 * @param flags The options of the request.
 * @param rmr_context Receives the new key. It may be null.
 * @retval DAT_INVALID_STATE The endpoint is not yet connected.
 * @retval DAT_INVALID_PARAMETER The segment does not lie within the region.
 * @retval DAT_PRIVILEGES_VIOLATION The window would allow writing, and the region does not.
 * @retval DAT_PROTECTION_VIOLATION The window, the region and the endpoint are not all in one zone.
 * @retval DAT_INSUFFICIENT_RESOURCES The request queue is full.
 * @see dat_rmr_create(), dat_rmr_create_for_ep(), dat_lmr_create()
 */
DAT_RETURN dat_rmr_bind(DAT_RMR_HANDLE rmr_handle, DAT_LMR_HANDLE lmr_handle, const DAT_LMR_TRIPLET *segment,
			DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep_handle,
			DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *rmr_context);

/**
 * Frees a window.
 *
 * The call first unbinds the window, so its key stops working.
 *
 * @see dat_rmr_create(), dat_rmr_bind()
 */
DAT_RETURN dat_rmr_free(DAT_RMR_HANDLE rmr_handle);

#ifdef __cplusplus
}
#endif

#endif
