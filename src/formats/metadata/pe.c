#include "formats/metadata/pe.h"

#include <string.h>

enum {
    DOS_SIGNATURE = 0x5A4D, /* "MZ" */
    DOS_PE_OFFSET_AT = 0x3C,
    PE_SIGNATURE = 0x4550, /* "PE\0\0" */
    PE32_MAGIC = 0x10B,
    PE32_PLUS_MAGIC = 0x20B,
    PE32_DIRECTORIES_AT = 92, /* their count, then each one */
    PE32_PLUS_DIRECTORIES_AT = 108,
    DIRECTORY_SIZE = 8,
    CLI_DIRECTORY = 14,
    CLI_METADATA_AT = 8,
    SECTION_SIZE = 40,
    ROOT_SIGNATURE = 0x424A5342, /* "BSJB" */
    STREAM_NAME_LIMIT = 32,
};

typedef struct {
    Span optional_header, sections;
} Pe;

/* The machine goes unchecked: ReadyToRun images hold a different value for each system. */
static bool read_headers(Span file, Pe *out_pe)
{
    Span dos = file;
    Span offset = span_from(file, DOS_PE_OFFSET_AT);
    Span header = span_from(file, span_read(&offset, 4));
    if (span_read(&dos, 2) != DOS_SIGNATURE || span_read(&header, 4) != PE_SIGNATURE)
        return false;
    span_take(&header, 2); /* machine */
    uint64_t section_count = span_read(&header, 2);
    span_take(&header, 12); /* time stamp, symbol table */
    uint64_t optional_size = span_read(&header, 2);
    span_take(&header, 2); /* flags */
    out_pe->optional_header = span_take(&header, optional_size);
    out_pe->sections = span_take(&header, section_count * SECTION_SIZE);
    return !header.broken;
}

Span pe_bytes_at(const Streams *streams, uint64_t address)
{
    for (Span sections = streams->sections; address != 0 && sections.left > 0;) {
        Span section = span_take(&sections, SECTION_SIZE);
        span_take(&section, 12); /* name, size in memory */
        uint64_t start = span_read(&section, 4);
        uint64_t stored_size = span_read(&section, 4);
        uint64_t stored_at = span_read(&section, 4);
        if (address >= start && address - start < stored_size)
            return span_from(streams->file, stored_at + (address - start));
    }
    return SPAN_BROKEN;
}

/* The bytes that a directory, an address in memory and a size, stands for. */
static Span follow_directory(const Streams *streams, Span directory)
{
    Span bytes = pe_bytes_at(streams, span_read(&directory, 4));
    return span_take(&bytes, span_read(&directory, 4));
}

/* Empty in a native library. */
static Span cli_directory(const Pe *pe)
{
    Span header = pe->optional_header;
    uint64_t magic = span_read(&header, 2);
    if (magic != PE32_MAGIC && magic != PE32_PLUS_MAGIC)
        return SPAN_BROKEN;
    Span directories = span_from(
        pe->optional_header, magic == PE32_MAGIC ? PE32_DIRECTORIES_AT : PE32_PLUS_DIRECTORIES_AT);
    if (span_read(&directories, 4) <= CLI_DIRECTORY)
        return SPAN_BROKEN;
    Span directory = span_slice(directories, CLI_DIRECTORY * DIRECTORY_SIZE, DIRECTORY_SIZE);
    Span address = directory;
    return span_read(&address, 4) == 0 ? SPAN_BROKEN : directory;
}

/* A name ends in NUL and is padded to four bytes. NULL when it does not end. */
static const char *read_stream_name(Span *header)
{
    if (header->left == 0)
        return NULL;
    size_t length = strnlen((const char *)header->at, MIN(header->left, STREAM_NAME_LIMIT));
    if (length == STREAM_NAME_LIMIT)
        return NULL;
    return (const char *)span_take(header, length / 4 * 4 + 4).at;
}

static bool read_root(Span root, Streams *out_streams)
{
    Span header = root;
    if (span_read(&header, 4) != ROOT_SIGNATURE)
        return false;
    span_take(&header, 8);                     /* format version, reserved */
    span_take(&header, span_read(&header, 4)); /* runtime version */
    span_take(&header, 2);                     /* flags */
    Streams streams = *out_streams;
    for (uint64_t count = span_read(&header, 2); count > 0; count--) {
        uint64_t offset = span_read(&header, 4);
        Span stream = span_slice(root, offset, span_read(&header, 4));
        const char *name = read_stream_name(&header);
        if (name == NULL || stream.broken)
            return false;
        if (strcmp(name, "#~") == 0 || strcmp(name, "#-") == 0)
            streams.tables = stream;
        else if (strcmp(name, "#Strings") == 0)
            streams.strings = stream;
        else if (strcmp(name, "#Blob") == 0)
            streams.blobs = stream;
        else if (strcmp(name, "#US") == 0)
            streams.user_strings = stream;
    }
    if (streams.tables.left == 0)
        return false;
    *out_streams = streams;
    return true;
}

bool pe_find_streams(Span file, Streams *out_streams, GError **error)
{
    Pe pe;
    if (!read_headers(file, &pe))
        return fail(error, EXIT_SETUP, "not a .NET assembly: it has no PE header");
    Span directory = cli_directory(&pe);
    if (directory.broken)
        return fail(error, EXIT_SETUP, "not a .NET assembly: it holds only native code");
    *out_streams = (Streams){.file = file, .sections = pe.sections};
    Span cli_header = follow_directory(out_streams, directory);
    out_streams->cli_header = cli_header;
    Span root = follow_directory(out_streams, span_from(cli_header, CLI_METADATA_AT));
    return read_root(root, out_streams) ||
           fail(error, EXIT_SETUP, "its metadata is damaged or cut short; build it again");
}
