#include "project/cache.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/private_files.h"
#include "project/paths.h"
#include "project/workspace.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* A file is a SHA-256 in hex, and then the JSON that it is the sum of. */
enum {
    CACHE_VERSION = 3,
    SUM_LENGTH = 64,
};

/* What MSBuild finds by looking in a folder, or what a project commonly asks about. */
static const char *const found_by_name[] = {".props",       ".targets",    ".rsp", ".user",
                                            ".runsettings", "global.json", NULL};

static int64_t usec_of(struct timespec time)
{
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

int64_t cache_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return usec_of(now);
}

/* The change time catches an edit that keeps the size and restores the modification time. */
static void append_file_stamp(GString *stamp, const struct stat *status, int64_t *newest)
{
    g_string_append_printf(stamp, "%ju:%jd:%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT " ",
                           (uintmax_t)status->st_ino, (intmax_t)status->st_size,
                           usec_of(status->st_mtim), usec_of(status->st_ctim));
    *newest = MAX(*newest, usec_of(status->st_ctim));
}

/* A folder's own time changes with every source file, so it is known by its MSBuild files. */
static void append_folder_stamp(GString *stamp, const char *folder, int64_t *newest)
{
    g_string_append_c(stamp, '/');
    g_auto(GStrv) names = folder_names(folder);
    for (char **name = names; *name != NULL; name++) {
        if (!path_has_any_suffix(*name, found_by_name))
            continue;
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        struct stat status;
        if (stat(path, &status) == 0)
            append_file_stamp(g_string_append(stamp, *name), &status, newest);
    }
}

static void append_variables(GString *stamp, const json_t *names)
{
    g_auto(GStrv) variables = g_get_environ();
    qsort(variables, g_strv_length(variables), sizeof *variables, compare_strings);
    for (char **variable = variables; *variable != NULL; variable++) {
        g_autofree char *name = g_ascii_strup(*variable, strcspn(*variable, "="));
        if (json_object_get(names, name) != NULL || g_str_has_prefix(name, "MSBUILD"))
            g_string_append_len(stamp, *variable, strlen(*variable) + 1);
    }
}

/* A digest, so that no value from the environment is stored. */
static char *present_state(const json_t *entry, int64_t *newest)
{
    g_autoptr(GString) stamp = g_string_new(NULL);
    for (EACH_KEY(path, json_object_get(entry, "paths"))) {
        struct stat status;
        g_string_append_c(stamp, '\n');
        if (stat(path, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            append_folder_stamp(stamp, path, newest);
        else
            append_file_stamp(stamp, &status, newest);
    }
    append_variables(stamp, json_object_get(entry, "variables"));
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, stamp->str, stamp->len);
}

static void add_names_after(json_t *names, const char *text, const char *opening)
{
    for (const char *at = text; (at = strstr(at, opening)) != NULL;) {
        at += strlen(opening);
        at += strspn(at, "'\"` ");
        size_t length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
        g_autofree char *name = g_ascii_strup(at, length);
        json_object_set_new(names, name, json_true());
    }
}

/* Fails for a file whose effects cannot be watched: one that is gone, one in UTF-16, or one that
 * imports from folders named by a wildcard. */
static bool add_variables(json_t *names, const char *path, bool is_sdk)
{
    g_autofree char *text = NULL;
    size_t length;
    if (!g_file_get_contents(path, &text, &length, NULL) || strlen(text) != length)
        return false;
    add_names_after(names, text, "$(");
    add_names_after(names, text, "GetEnvironmentVariable(");
    return is_sdk || !g_regex_match_simple(
                         "<Import\\s[^>]*Project\\s*=\\s*[\"'][^\">;]*\\*[^\">;/\\\\]*[/\\\\][^>]",
                         text, G_REGEX_RAW, 0);
}

static bool add_with_folders_above(json_t *paths, const char *path)
{
    if (json_object_set_new(paths, path, json_true()) != 0)
        return false;
    g_autofree char *parent = g_path_get_dirname(path);
    return strcmp(parent, path) == 0 || add_with_folders_above(paths, parent);
}

static bool is_in_sdk(const CacheInputs *inputs, const char *path)
{
    return inputs->sdk_folder != NULL && path_inside(path, inputs->sdk_folder) != NULL;
}

static bool add_inputs(json_t *entry, const CacheInputs *inputs)
{
    json_t *paths = json_object_get(entry, "paths");
    TABLE_FOREACH_KEY(inputs->imports, path) {
        bool is_sdk = is_in_sdk(inputs, path);
        if (!add_variables(json_object_get(entry, "variables"), path, is_sdk) ||
            (!is_sdk && !add_with_folders_above(paths, path)))
            return false;
    }
    TABLE_FOREACH_KEY(inputs->probes, path) {
        if (!is_in_sdk(inputs, path) && json_object_set_new(paths, path, json_true()) != 0)
            return false;
    }
    return true;
}

static char *entry_folder(void)
{
    g_autofree char *root = workspace_root();
    return private_folder(root, "projects");
}

static char *entry_name(const char *owner, const char *key)
{
    g_autofree char *whole = g_strconcat(owner, "\n", key, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1);
}

void cache_store(const char *owner, const char *key, const CacheInputs *inputs, json_t *answer)
{
    g_autoptr(json_t) entry = json_pack("{s:i, s:O, s:{}, s:{}}", "version", CACHE_VERSION,
                                        "answer", answer, "paths", "variables");
    if (!add_inputs(entry, inputs))
        return;
    int64_t newest = 0;
    g_autofree char *state = present_state(entry, &newest);
    /* MSBuild may have read a file before its last change. */
    if (newest >= inputs->asked_at)
        return;
    json_object_set_new(entry, "state", json_string(state));

    g_autofree char *body = json_dumps(entry, JSON_COMPACT);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, body, -1);
    g_autofree char *text = g_strconcat(sum, body, NULL);
    g_autofree char *folder = entry_folder(), *name = entry_name(owner, key);
    if (folder != NULL)
        private_write(folder, name, text);
}

json_t *cache_load(const char *owner, const char *key)
{
    g_autofree char *folder = entry_folder(), *name = entry_name(owner, key);
    g_autofree char *text = folder != NULL ? private_read(folder, name) : NULL;
    size_t length = text != NULL ? strlen(text) : 0;
    if (length < SUM_LENGTH)
        return NULL;
    const char *body = text + SUM_LENGTH;
    length -= SUM_LENGTH;
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, body, length);
    g_autoptr(json_t) entry = g_str_has_prefix(text, sum) ? json_parse(body, length, NULL) : NULL;
    if (json_get_integer(entry, "version") != CACHE_VERSION)
        return NULL;
    int64_t newest = 0;
    g_autofree char *state = present_state(entry, &newest);
    if (g_strcmp0(state, json_get_string(entry, "state")) != 0)
        return NULL;
    return json_incref(json_object_get(entry, "answer"));
}
