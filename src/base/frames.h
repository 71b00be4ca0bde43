/* The two framings that test hosts speak. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* A host sends a test's whole output in one frame, so the limit is generous. */
#define FRAME_MAX_LENGTH ((size_t)1 << 30)

typedef enum {
    FRAME_COMPLETE,
    FRAME_PARTIAL, /* more bytes are needed */
    FRAME_INVALID,
} FrameStatus;

typedef struct {
    /* Looks at the start of `bytes`. When complete, the body is `*length` bytes at `*offset`. */
    FrameStatus (*find)(const char *bytes, size_t available, size_t *offset, size_t *length);
    void (*append_header)(GString *out, size_t length);
} Framing;

/* VSTest: the length in unsigned LEB128. */
extern const Framing framing_leb128;

/* Microsoft.Testing.Platform: HTTP-like headers with a Content-Length. */
extern const Framing framing_headers;
