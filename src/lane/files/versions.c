#include "lane/files/versions.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"

static size_t size_of(GBytes *bytes)
{
    return bytes != NULL ? g_bytes_get_size(bytes) : 0;
}

static const char *text_of(GBytes *bytes)
{
    return size_of(bytes) > 0 ? g_bytes_get_data(bytes, NULL) : "";
}

static bool is_lines(GBytes *bytes)
{
    size_t size = size_of(bytes);
    return size == 0 ||
           (text_of(bytes)[size - 1] == '\n' && memchr(text_of(bytes), '\0', size) == NULL);
}

static bool is_log(const char *path)
{
    return path_ends_in_any(path, WORDS(".log", ".jsonl", ".ndjson"));
}

static bool is_table(const char *path)
{
    return path_ends_in_any(path, WORDS(".csv", ".tsv"));
}

/* Nothing shows whether a new file was appended to or written whole, so its name has to. */
static bool may_be_appended(const Versions *versions)
{
    const char *path = versions->path;
    return is_lines(versions->real) && (size_of(versions->real) > 0 || is_log(path) ||
                                        is_table(path) || g_str_has_suffix(path, ".txt"));
}

static bool adds_lines(GBytes *real, GBytes *version)
{
    return size_of(version) > size_of(real) && is_lines(version) &&
           memcmp(text_of(version), text_of(real), size_of(real)) == 0;
}

/* Equal versions are one result, unless the file is a log. */
static bool choose_joined(const Versions *versions, Fate *fates)
{
    const GPtrArray *contents = versions->contents;
    GBytes *first = NULL;
    bool is_needed = false;
    for (size_t i = 0; i < contents->len; i++) {
        if (fates[i] == FATE_DROPPED || size_of(contents->pdata[i]) + size_of(versions->real) == 0)
            continue;
        if (!adds_lines(versions->real, contents->pdata[i]))
            return false;
        is_needed |=
            first != NULL && (is_log(versions->path) || !g_bytes_equal(first, contents->pdata[i]));
        first = first != NULL ? first : contents->pdata[i];
    }
    for (size_t i = 0; first != NULL && i < contents->len; i++)
        fates[i] = !adds_lines(versions->real, contents->pdata[i]) ? FATE_DROPPED
                   : is_needed                                     ? FATE_JOINED
                                                                   : FATE_KEPT;
    return is_needed;
}

static void drop_repeats(const GPtrArray *contents, Fate *fates)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (size_t i = contents->len; contents->len > 1 && i-- > 0;)
        if (!g_hash_table_add(seen, contents->pdata[i]))
            fates[i] = FATE_DROPPED;
}

void versions_decide(const Versions *versions, Fate *out_fates)
{
    const GPtrArray *contents = versions->contents;
    for (size_t i = 0; i < contents->len; i++) {
        bool is_same = versions->real != NULL && g_bytes_equal(versions->real, contents->pdata[i]);
        out_fates[i] = is_same ? FATE_DROPPED : FATE_KEPT;
    }
    if (!versions->is_real_changed && contents->len > 1 && may_be_appended(versions) &&
        choose_joined(versions, out_fates))
        return;
    drop_repeats(contents, out_fates);
    size_t newest = contents->len - 1;
    for (size_t i = 0; i < contents->len; i++)
        newest = out_fates[i] == FATE_KEPT ? i : newest;
    /* One that equals the real file still brings its mode and its time. */
    if (!versions->is_real_changed)
        out_fates[newest] = FATE_PLACED;
}

GBytes *versions_join(const Versions *versions, const Fate *fates)
{
    size_t shared = size_of(versions->real), heading = 0;
    GString *joined = g_string_new_len(text_of(versions->real), (gssize)shared);
    for (size_t i = 0; i < versions->contents->len; i++) {
        if (fates[i] != FATE_JOINED)
            continue;
        const char *text = text_of(versions->contents->pdata[i]);
        size_t size = size_of(versions->contents->pdata[i]);
        /* Each lane that begins a table gives it a heading. */
        bool has_heading =
            heading > 0 && size >= heading && memcmp(text, joined->str, heading) == 0;
        size_t start = has_heading ? heading : shared;
        if (joined->len == 0 && is_table(versions->path))
            heading = (const char *)memchr(text, '\n', size) - text + 1;
        else if (joined->len > 0 && start == 0)
            start = text_bom_length(text, size);
        g_string_append_len(joined, text + start, (gssize)(size - start));
    }
    return g_string_free_to_bytes(joined);
}

bool version_is_barred_binary(const char *path, const char *folder, bool is_output, bool has_real)
{
    /* Coverage tools keep the originals directly in TMPDIR. A folder that tests have made, such as
     * a cache, would be broken without its binaries. */
    return (path_is_code(path) || g_str_has_suffix(path, ".pdb")) &&
           (is_output || has_real || strchr(path_inside(path, folder), '/') == NULL);
}

bool version_is_of_test_tool(const char *path, const char *temp_folder)
{
    /* The NUnit adapter's folder, and the lock files of Microsoft's coverage tool. */
    const char *inside = path_inside(path, temp_folder);
    return path_inside(inside, "NUnit.Engine") != NULL ||
           g_pattern_match_simple("CodeCoverage.*-*-*-*-*", inside);
}

size_t path_length_without_journal(const char *path)
{
    for (const char *const *ending = WORDS("-wal", "-shm", "-journal"); *ending != NULL; ending++)
        if (g_str_has_suffix(path, *ending))
            return strlen(path) - strlen(*ending);
    return strlen(path);
}

bool path_belongs_to(const char *path, const char *named)
{
    return path_inside(path, named) != NULL ||
           (g_str_has_prefix(path, named) && path_length_without_journal(path) == strlen(named));
}
