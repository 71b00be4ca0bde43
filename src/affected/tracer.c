#include "affected/tracer.h"

#include "affected/code_uses.h"
#include "affected/path_uses.h"
#include "base/collections.h"
#include "base/files.h"
#include "base/secrets.h"
#include "base/text.h"

/* The C library asks these about users and names, and sends its logs there. */
#define SYSTEM_SERVERS "^/(var/)?run/(nscd|systemd)/|^/var/lib/sss/|^/dev/log$"
#define LOCAL_PORT "localhost:"

struct Tracer {
    TracerSetup setup;
    PathUses *paths;
    CodeUses *code;
    GHashTable *ports; /* of the machine, at which nothing has answered */
    size_t offset;
    bool has_begun;
    char *fault;
};

Tracer *tracer_new(TracerSetup setup)
{
    return NEW(Tracer, setup, path_uses_new(setup.current, setup.started_at),
               code_uses_new(setup.current, setup.test_assembly), g_hash_table_new(NULL, NULL));
}

void tracer_free(Tracer *tracer)
{
    path_uses_free(tracer->paths);
    code_uses_free(tracer->code);
    g_hash_table_unref(tracer->ports);
    g_free(tracer->fault);
    g_free(tracer);
}

static char *real_path(const Tracer *tracer, const char *path)
{
    return path[0] == '/' ? tracer->setup.real_path(path, tracer->setup.data) : NULL;
}

static void add_path(Tracer *tracer, InputLogEntry entry, const char *given_in_lane,
                     const char *resolved_in_lane)
{
    g_autofree char *given = real_path(tracer, given_in_lane),
                    *resolved = real_path(tracer, resolved_in_lane);
    if (resolved == NULL)
        return;
    entry.uses |= given == NULL || !g_str_equal(given, given_in_lane) ? PATH_IS_PRIVATE : 0;
    const char *path = given != NULL ? given : resolved;
    Code *code = (entry.uses & USE_READS) != 0 && S_ISREG(entry.mode)
                     ? file_cache_built_code(tracer->setup.current->files, resolved)
                     : NULL;
    ReadBy by = code != NULL                                                ? READ_AS_CODE
                : code_uses_is_exploring(tracer->code, entry.pid, resolved) ? READ_BY_PLATFORM
                                                                            : READ_BY_TESTS;
    /* A link may come to lead elsewhere, so what is read through one counts whole, under that name.
     */
    if (path_uses_add(tracer->paths, &entry, path, resolved, by) && code != NULL)
        code_uses_add_read(tracer->code, g_str_equal(path, resolved) ? entry.pid : 0, path, code);
}

static void add_server(Tracer *tracer, const char *name, bool has_answered)
{
    guint64 port;
    if (!has_answered && g_str_has_prefix(name, LOCAL_PORT) &&
        g_ascii_string_to_unsigned(name + strlen(LOCAL_PORT), 10, 1, UINT16_MAX, &port, NULL))
        g_hash_table_add(tracer->ports, GUINT_TO_POINTER(port));
    else if (tracer->fault == NULL && !text_matches(SYSTEM_SERVERS, name))
        tracer->fault = g_strconcat("it uses a server outside its lane, at ", name, NULL);
}

static void add_module(Tracer *tracer, const InputLogEntry *entry, const char *bytes, size_t length)
{
    g_autofree gunichar2 *units = g_memdup2(bytes, length);
    g_autofree char *in_lane =
        units != NULL ? g_utf16_to_utf8(units, (glong)(length / sizeof *units), NULL, NULL, NULL)
                      : NULL;
    g_autofree char *given = in_lane != NULL ? real_path(tracer, in_lane) : NULL;
    g_autofree char *path = given != NULL ? path_resolve(given) : NULL;
    code_uses_add(tracer->code, entry, path);
}

/* Returns whether the entry makes sense. */
static bool add_entry(Tracer *tracer, const InputLogEntry *entry, const char *rest, size_t length)
{
    bool has_texts = entry->kind <= LOG_UNMARKED;
    const char *first_end =
        length > 1 && rest[length - 1] == '\0' ? memchr(rest, '\0', length - 1) : NULL;
    if ((has_texts && first_end == NULL) || tracer->has_begun == (entry->kind == LOG_BEGUN))
        return false;
    tracer->has_begun = true;
    if (entry->kind == LOG_PATH)
        add_path(tracer, *entry, rest, first_end + 1);
    else if (entry->kind == LOG_DIALED || entry->kind == LOG_SERVER)
        add_server(tracer, rest, entry->kind == LOG_SERVER);
    else if (entry->kind == LOG_UNMARKED)
        text_set(
            &tracer->fault,
            "a process in its lane changed its limit on file locks, by which lanes follows it");
    else if (entry->kind == LOG_MODULE)
        add_module(tracer, entry, rest, length);
    else if (!has_texts)
        code_uses_add(tracer->code, entry, NULL);
    return entry->kind >= LOG_BEGUN && entry->kind <= LOG_TYPE;
}

void tracer_restart(Tracer *tracer)
{
    tracer->offset = 0;
    tracer->has_begun = false;
}

void tracer_read(Tracer *tracer, GBytes *bytes, size_t end)
{
    size_t length;
    const char *log = g_bytes_get_data(bytes, &length);
    while (tracer->fault == NULL && (tracer->offset < MIN(end, length) || !tracer->has_begun)) {
        InputLogEntry entry = {0};
        size_t left = length - tracer->offset;
        if (left >= sizeof entry)
            memcpy(&entry, log + tracer->offset, sizeof entry);
        if (entry.length < sizeof entry || entry.length > left ||
            !add_entry(tracer, &entry, log + tracer->offset + sizeof entry,
                       entry.length - sizeof entry))
            text_set(&tracer->fault, "the log of what it used was lost, or was too long");
        tracer->offset += entry.length;
    }
}

void tracer_begin_request(Tracer *tracer, const GPtrArray *tests)
{
    code_uses_begin_request(tracer->code, tests);
}

Trace *tracer_trace(Tracer *tracer, bool is_discovery)
{
    Current *current = tracer->setup.current;
    Trace *trace = records_add_trace(current->records);
    trace_spoil(trace, tracer->fault);
    if (trace->fault == NULL) {
        g_ptr_array_add(trace->inputs, (Input *)current_input(current, INPUT_SETTINGS,
                                                              g_intern_static_string(""), 0));
        TABLE_FOREACH_KEY(tracer->ports, port)
            g_ptr_array_add(trace->inputs,
                            (Input *)records_input(current->records,
                                                   (Input){INPUT_PORT, g_intern_static_string(""),
                                                           GPOINTER_TO_UINT(port)}));
        path_uses_collect(tracer->paths, trace);
        code_uses_collect(tracer->code, is_discovery, trace);
    }
    g_autofree char *fault = g_steal_pointer(&trace->fault);
    trace->fault = fault != NULL ? secrets_scrub(fault) : NULL;
    return trace;
}
