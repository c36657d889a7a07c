/* Events: how transfers, connections and faults are reported. */
#ifndef _DAT_EVENT_H_
#define _DAT_EVENT_H_

#include <dat2/dat_memory.h>

/* Each group's comment names the member of DAT_EVENT_DATA that its events fill. */
typedef enum dat_event_number {
	/* dto_completion_event_data */
	DAT_DTO_COMPLETION_EVENT = 0x00001,

	/* rmr_completion_event_data */
	DAT_RMR_BIND_COMPLETION_EVENT = 0x01001,

	/* cr_arrival_event_data */
	DAT_CONNECTION_REQUEST_EVENT = 0x02001,

	/* connect_event_data. All but the first leave the endpoint disconnected. */
	DAT_CONNECTION_EVENT_ESTABLISHED = 0x04001,
	DAT_CONNECTION_EVENT_PEER_REJECTED = 0x04002,		/* The peer called dat_cr_reject(). */
	DAT_CONNECTION_EVENT_NON_PEER_REJECTED = 0x04003,	/* Nobody listens, or there is no room. */
	DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR = 0x04004, /* An accept came to nothing. */
	DAT_CONNECTION_EVENT_DISCONNECTED = 0x04005,		/* One of the two ends closed it. */
	DAT_CONNECTION_EVENT_BROKEN = 0x04006,			/* An operation or the transport failed. */
	DAT_CONNECTION_EVENT_TIMED_OUT = 0x04007,		/* The connect call's time ran out. */
	DAT_CONNECTION_EVENT_UNREACHABLE = 0x04008,		/* The host cannot be reached. */

	/* asynch_error_event_data, on the adapter's asynchronous EVD. */
	DAT_ASYNC_ERROR_EVD_OVERFLOW = 0x08001,	   /* An EVD was full, and lost an event. */
	DAT_ASYNC_ERROR_IA_CATASTROPHIC = 0x08002, /* The device or its port failed. */
	DAT_ASYNC_ERROR_EP_BROKEN = 0x08003,	   /* An endpoint's queues have stopped. */
	DAT_ASYNC_ERROR_TIMED_OUT = 0x08004,
	DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR = 0x08005,

	/* High availability: a connection is down to its last path, or has several again. */
	DAT_HA_DOWN_TO_1 = 0x08101,
	DAT_HA_UP_TO_MULTI_PATH = 0x08102,

	/* software_event_data */
	DAT_SOFTWARE_EVENT = 0x10001,

	/* Extensions number their events from here, and use event_extension_data too. */
	DAT_EXTENSION_EVENT = 0x20000,
	DAT_IB_EXTENSION_RANGE_BASE = 0x40000,
	DAT_IW_EXTENSION_RANGE_BASE = 0x80000
} DAT_EVENT_NUMBER;

/* The kinds of data transfer operation (DTO). */
typedef enum dat_dtos {
	DAT_DTO_SEND,
	DAT_DTO_RDMA_WRITE,
	DAT_DTO_RDMA_READ,
	DAT_DTO_RECEIVE,
	DAT_DTO_RECEIVE_WITH_INVALIDATE,
	DAT_DTO_BIND_MW,
	DAT_DTO_LMR_FMR,
	DAT_DTO_LMR_INVALIDATE,
	DAT_DTO_EXTENSION_BASE
} DAT_DTOS;

/* How an operation ended. Any failure but a flush also breaks the connection. */
typedef enum dat_dto_completion_status {
	DAT_DTO_SUCCESS = 0,
	DAT_DTO_ERR_FLUSHED = 1,	    /* The connection ended first. */
	DAT_DTO_ERR_LOCAL_LENGTH = 2,	    /* The message did not fit the receive. */
	DAT_DTO_ERR_LOCAL_EP = 3,	    /* The endpoint could not carry it out. */
	DAT_DTO_ERR_LOCAL_PROTECTION = 4,   /* A local segment's key, range or rights are wrong. */
	DAT_DTO_ERR_BAD_RESPONSE = 5,	    /* The peer's answer made no sense. */
	DAT_DTO_ERR_REMOTE_ACCESS = 6,	    /* The remote segment's key, range or rights are wrong. */
	DAT_DTO_ERR_REMOTE_RESPONDER = 7,   /* The peer could not carry it out. */
	DAT_DTO_ERR_TRANSPORT = 8,	    /* The peer did not answer, or the device failed. */
	DAT_DTO_ERR_RECEIVER_NOT_READY = 9, /* The peer posted no receive in time. */
	DAT_DTO_ERR_PARTIAL_PACKET = 10,    /* Only part of the message came. */
	DAT_RMR_OPERATION_FAILED = 11,	    /* A bind failed. */
	DAT_DTO_ERR_LOCAL_MM_ERROR = 12	    /* Another change to a registration failed. */
} DAT_DTO_COMPLETION_STATUS;

/* Older names. */
#define DAT_DTO_FAILURE DAT_DTO_ERR_FLUSHED
#define DAT_DTO_LENGTH_ERROR DAT_DTO_ERR_LOCAL_LENGTH
#define DAT_RMR_BIND_COMPLETION_STATUS DAT_DTO_COMPLETION_STATUS
#define DAT_RMR_BIND_SUCCESS DAT_DTO_SUCCESS
#define DAT_RMR_BIND_FAILURE DAT_DTO_ERR_FLUSHED

typedef struct dat_dto_completion_event_data {
	DAT_EP_HANDLE ep_handle;
	DAT_DTO_COOKIE user_cookie; /* As it was posted. */
	DAT_DTO_COMPLETION_STATUS status;
	DAT_SEG_LENGTH transfered_length; /* In bytes; meaningful only on success. */
	DAT_DTOS operation;
	DAT_RMR_CONTEXT rmr_context; /* The key that a DAT_DTO_RECEIVE_WITH_INVALIDATE revoked. */
} DAT_DTO_COMPLETION_EVENT_DATA;

typedef struct dat_rmr_bind_completion_event_data {
	DAT_RMR_HANDLE rmr_handle;
	DAT_RMR_COOKIE user_cookie;
	DAT_DTO_COMPLETION_STATUS status;
} DAT_RMR_BIND_COMPLETION_EVENT_DATA;

/* A service point of any kind. */
typedef union dat_sp_handle {
	DAT_RSP_HANDLE rsp_handle;
	DAT_PSP_HANDLE psp_handle;
	DAT_CSP_HANDLE csp_handle;
} DAT_SP_HANDLE;

typedef struct dat_cr_arrival_event_data {
	DAT_SP_HANDLE sp_handle;		 /* Who was listening, */
	DAT_IA_ADDRESS_PTR local_ia_address_ptr; /* at which address, */
	DAT_CONN_QUAL conn_qual;		 /* on which qualifier. */
	DAT_CR_HANDLE cr_handle;		 /* To be accepted or rejected. */
	DAT_BOOLEAN truncate_flag;		 /* The private data was cut short. */
} DAT_CR_ARRIVAL_EVENT_DATA;

/* Only a requester gets private data: that of the accept or the reject. */
typedef struct dat_connection_event_data {
	DAT_EP_HANDLE ep_handle;
	DAT_COUNT private_data_size; /* May be more than the peer sent, since some transports pad. */
	DAT_PVOID private_data;	     /* Belongs to the endpoint. */
} DAT_CONNECTION_EVENT_DATA;

typedef struct dat_asynch_error_event_data {
	DAT_HANDLE dat_handle; /* The object concerned. */
	DAT_COUNT reason;      /* From the enumeration below that goes with its kind. */
} DAT_ASYNCH_ERROR_EVENT_DATA;

typedef enum ia_async_error_reason {
	DAT_IA_CATASTROPHIC_ERROR,
	DAT_IA_OTHER_ERROR
} DAT_IA_ASYNC_ERROR_REASON;

typedef enum ep_async_error_reason {
	DAT_EP_TRANSFER_TO_ERROR, /* A transfer timed out. */
	DAT_EP_OTHER_ERROR,
	DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT /* See dat_ep_set_watermark(). */
} DAT_EP_ASYNC_ERROR_REASON;

typedef enum evd_async_error_reason {
	DAT_EVD_OVERFLOW_ERROR,
	DAT_EVD_OTHER_ERROR
} DAT_EVD_ASYNC_ERROR_REASON;

typedef enum srq_async_error_reason {
	DAT_SRQ_TRANSFER_TO_ERROR, /* A transfer timed out. */
	DAT_SRQ_OTHER_ERROR,
	DAT_SRQ_LOW_WATERMARK_EVENT /* See dat_srq_set_lw(). */
} DAT_SRQ_ASYNC_ERROR_REASON;

typedef enum lmr_async_error_reason {
	DAT_LMR_OTHER_ERROR
} DAT_LMR_ASYNC_ERROR_REASON;

typedef enum rmr_async_error_reason {
	DAT_RMR_OTHER_ERROR
} DAT_RMR_ASYNC_ERROR_REASON;

typedef enum pz_async_error_reason {
	DAT_PZ_OTHER_ERROR
} DAT_PZ_ASYNC_ERROR_REASON;

typedef struct dat_software_event_data {
	DAT_PVOID pointer; /* As given to dat_evd_post_se(). */
} DAT_SOFTWARE_EVENT_DATA;

typedef union dat_event_data {
	DAT_DTO_COMPLETION_EVENT_DATA dto_completion_event_data;
	DAT_RMR_BIND_COMPLETION_EVENT_DATA rmr_completion_event_data;
	DAT_CR_ARRIVAL_EVENT_DATA cr_arrival_event_data;
	DAT_CONNECTION_EVENT_DATA connect_event_data;
	DAT_ASYNCH_ERROR_EVENT_DATA asynch_error_event_data;
	DAT_SOFTWARE_EVENT_DATA software_event_data;
} DAT_EVENT_DATA;

typedef struct dat_event {
	DAT_EVENT_NUMBER event_number;
	DAT_EVD_HANDLE evd_handle; /* Where it was queued. */
	DAT_EVENT_DATA event_data;
	DAT_UINT64 event_extension_data[8]; /* For an extension's event, such as a DAT_IB_EXTENSION_EVENT_DATA. */
} DAT_EVENT;

#endif
