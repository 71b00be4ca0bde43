#include "affected/current.h"

#include "affected/environment.h"
#include "base/collections.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "project/paths.h"

#include <netinet/in.h>
#include <sys/socket.h>

#define ANSWER_USEC 200000

Current current_make(Places places, FileCache *files, Records *records, uint64_t settings)
{
    return (Current){places,
                     files,
                     records,
                     settings,
                     g_hash_table_new(NULL, NULL),
                     g_hash_table_new(NULL, NULL),
                     g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void current_clear(Current *current)
{
    g_hash_table_unref(current->codes);
    g_hash_table_unref(current->differences);
    g_hash_table_unref(current->changes);
}

static Code *code_named(Current *current, const char *name)
{
    void *code;
    if (!g_hash_table_lookup_extended(current->codes, name, NULL, &code)) {
        g_autofree char *path = places_expand(&current->places, name);
        code = file_cache_code(current->files, path);
        code = code != NULL && code_has_distinct_keys(code) ? code : NULL;
        g_hash_table_insert(current->codes, (char *)name, code);
    }
    return code;
}

static PartKind part_kind_of(const Input *input)
{
    return input->kind == INPUT_METHOD ? PART_METHOD : PART_TYPE;
}

/* 0 when that method or type is gone. */
static uint32_t row_of(Current *current, const Input *input)
{
    Code *code = code_named(current, input->name);
    return code != NULL ? code_find(code, part_kind_of(input), input->key) : 0;
}

static uint64_t value_of_code(Current *current, const Input *input)
{
    Code *code = code_named(current, input->name);
    if (input->kind == INPUT_SUMMARY)
        return code != NULL && input->key < SUMMARY_KINDS ? code_summary(code, input->key) : 0;
    uint32_t row = row_of(current, input);
    return row != 0 ? code_digest(code, part_kind_of(input), row) : 0;
}

/* The rights of others differ from one checkout to the next. */
uint64_t current_status(const Current *current, const char *path, unsigned mode, bool is_link)
{
    g_autofree char *target = is_link ? g_file_read_link(path, NULL) : NULL;
    uint64_t value = mode & (S_IFMT | S_IRWXU);
    return target != NULL ? hash_text(places_shorten(&current->places, target), value) : value;
}

static uint64_t status_at(const Current *current, const char *path)
{
    struct stat status;
    return current_status(current, path, stat(path, &status) == 0 ? status.st_mode : 0, true);
}

static uint64_t size_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

static uint64_t listing_at(const Current *current, const char *folder, bool is_of_code)
{
    uint64_t value = g_file_test(folder, G_FILE_TEST_IS_DIR);
    g_auto(GStrv) names = folder_names(folder);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        struct stat status;
        if ((!is_of_code || path_is_code(*name)) && !places_ignore(&current->places, path) &&
            !places_is_for_results(&current->places, path) && lstat(path, &status) == 0)
            value = hash_text(*name, value + (status.st_mode & S_IFMT));
    }
    return value;
}

/* A port that Docker publishes need have no socket, so only a connection tells. */
static bool is_listened_at(uint16_t port)
{
    struct sockaddr_in v4 = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 v6 = {AF_INET6, htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    const struct sockaddr *addresses[] = {(struct sockaddr *)&v4, (struct sockaddr *)&v6};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
        autofd int fd = socket(addresses[i]->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_usec = ANSWER_USEC},
                   sizeof(struct timeval));
        if (connect(fd, addresses[i], i == 0 ? sizeof v4 : sizeof v6) == 0 || errno == EINPROGRESS)
            return true;
    }
    return false;
}

static uint64_t value_of_variable(const Current *current, const char *name)
{
    const char *value = g_getenv(name);
    value = value != NULL ? places_shorten(&current->places, value) : NULL;
    return value != NULL ? digest_of_secrets(current->places.tree, value, strlen(value), NULL) : 0;
}

static uint64_t value_of(Current *current, const Input *input)
{
    if (input->kind == INPUT_METHOD || input->kind == INPUT_TYPE || input->kind == INPUT_SUMMARY)
        return value_of_code(current, input);
    g_autofree char *path = places_expand(&current->places, input->name);
    switch (input->kind) {
    case INPUT_CONTENT:
        return file_cache_hash(current->files, path);
    case INPUT_SIZE:
        return size_at(path);
    case INPUT_STATUS:
        return status_at(current, path);
    case INPUT_LISTING:
        return listing_at(current, path, input->key != 0);
    case INPUT_PORT:
        return is_listened_at(input->key);
    case INPUT_VARIABLE:
        return value_of_variable(current, input->name);
    default:
        return current->settings;
    }
}

const Input *current_input(Current *current, InputKind kind, const char *name, uint64_t key)
{
    Input input = {kind, name, key};
    input.value = value_of(current, &input);
    return records_input(current->records, input);
}

static char *describe_settings(const Current *current, const Input *input)
{
    g_autofree char *name =
        environment_difference(current->places.tree, input->value, current->settings);
    return name != NULL ? g_strdup_printf("the variable %s has changed", name)
                        : g_strdup("a variable or a setting has changed");
}

static char *describe_code(Current *current, const Input *input)
{
    static const char *const summaries[SUMMARY_KINDS] = {
        [SUMMARY_OUTLINE] =
            "the version, attributes, resources or module initializer of %s have changed",
        [SUMMARY_VERSIONS] = "it reads versions, and that of %s has changed",
        [SUMMARY_NAMES] = "it searches %s, whose types or references have changed",
        [SUMMARY_SHARED_TYPES] = "a type that the tests of %s may share has changed",
        [SUMMARY_ALL_TYPES] = "it searches %s, in which a type has changed",
        [SUMMARY_WHOLE] =
            "it reads %s as a file, or the bodies of its methods, and that has changed"};
    g_autofree char *file = g_path_get_basename(input->name);
    Code *code = code_named(current, input->name);
    if (code == NULL || (input->kind == INPUT_SUMMARY && input->key >= SUMMARY_KINDS))
        return g_strdup_printf("%s is gone, or cannot be read", file);
    if (input->kind == INPUT_SUMMARY) {
        GString *text = g_string_new(summaries[input->key]);
        g_string_replace(text, "%s", file, 1);
        return g_string_free(text, false);
    }
    const char *kind = input->kind == INPUT_METHOD ? "method" : "type";
    uint32_t row = row_of(current, input);
    g_autofree char *name = row != 0 ? code_name(code, part_kind_of(input), row) : NULL;
    return name != NULL ? g_strdup_printf("the %s %s has changed", kind, name)
                        : g_strdup_printf("a %s of %s is gone", kind, file);
}

static char *describe(Current *current, const Input *input)
{
    if (input->kind == INPUT_SETTINGS)
        return describe_settings(current, input);
    if (input->kind == INPUT_METHOD || input->kind == INPUT_TYPE || input->kind == INPUT_SUMMARY)
        return describe_code(current, input);
    if (input->kind == INPUT_PORT)
        return g_strdup_printf("a server now listens at localhost:%u", (uint16_t)input->key);
    if (input->kind == INPUT_VARIABLE)
        return g_strdup_printf("the variable %s has changed", input->name);
    g_autofree char *path = places_expand(&current->places, input->name),
                    *plain = g_canonicalize_filename(path, "/"), *shown = path_for_display(plain);
    return g_strdup_printf("%s%s %s", input->kind == INPUT_LISTING ? "the listing of " : "", shown,
                           input->value == 0                        ? "has appeared"
                           : !g_file_test(path, G_FILE_TEST_EXISTS) ? "is gone"
                                                                    : "has changed");
}

static bool has_changed(Current *current, const Input *input)
{
    void *differs;
    if (!g_hash_table_lookup_extended(current->differences, input, NULL, &differs))
        g_hash_table_insert(current->differences, (Input *)input,
                            differs = GINT_TO_POINTER(value_of(current, input) != input->value));
    return differs != NULL;
}

/* A part that is gone has no name any more, and a whole assembly names none, so anything else
 * explains more. */
static unsigned rank_of(Current *current, const Input *input)
{
    bool is_gone =
        (input->kind == INPUT_METHOD || input->kind == INPUT_TYPE) && row_of(current, input) == 0;
    bool is_whole = input->kind == INPUT_SUMMARY && input->key == SUMMARY_WHOLE;
    return input->kind + (is_gone || is_whole ? INPUT_KINDS : 0);
}

const char *current_change(Current *current, const Trace *trace)
{
    void *change = trace->fault;
    if (change != NULL || g_hash_table_lookup_extended(current->changes, trace, NULL, &change))
        return change;
    const Input *best = NULL;
    unsigned best_rank = UINT_MAX;
    for (EACH(const Input, input, trace->inputs)) {
        if (input->kind < best_rank && has_changed(current, input) &&
            rank_of(current, input) < best_rank)
            best_rank = rank_of(current, best = input);
    }
    change = best != NULL ? describe(current, best) : NULL;
    g_hash_table_insert(current->changes, (Trace *)trace, change);
    return change;
}
