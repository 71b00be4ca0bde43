/* Private to metadata*.c: where the metadata streams lie in a PE file (II.24, II.25). */
#pragma once
#include "base/error.h"
#include "formats/metadata/span.h"

typedef struct {
    Span tables, strings, blobs, user_strings;
    Span file, sections, cli_header;
} Streams;

/* The streams point into `file`. A heap that the file lacks is empty. */
bool pe_find_streams(Span file, Streams *out_streams, GError **error);

/* The file from that address in memory on. */
Span pe_bytes_at(const Streams *streams, uint64_t address);
