#include "diagnose/contention.h"

#include "base/collections.h"

#include <string.h>

#define MOST_NAMED 5

static bool has_word(const char *message, const char *word)
{
    g_autofree char *escaped = g_regex_escape_string(word, -1);
    g_autofree char *pattern = g_strconcat("(?<![\\w.-])", escaped, "(?![\\w/-]|\\.\\w)", NULL);
    return g_regex_match_simple(pattern, message, G_REGEX_RAW, 0);
}

/* A file's last name counts if it has an extension, and so is no word of a sentence. */
static bool mentions(const char *message, const Thing *thing)
{
    const char *slash = strrchr(thing->name, '/');
    bool has_own_name = thing->kind == THING_PATH && slash != NULL && strchr(slash, '.') != NULL;
    const char *word = has_own_name ? slash + 1 : thing->name;
    return message != NULL && strstr(message, word) != NULL && has_word(message, word);
}

/* The higher, the likelier; 0 for what is not to be named. */
static int rank_of(const Contended *contended)
{
    Exemption exemption = contended->thing->exemption;
    return contended->is_mentioned        ? 3 + contended->is_used_by_both
           : !contended->is_used_by_both  ? 0
           : exemption <= EXEMPT_DECLARED ? 2
                                          : exemption == EXEMPT_LOG;
}

static int likeliest_first(const void *left, const void *right)
{
    const Contended *a = left, *b = right;
    return rank_of(a) != rank_of(b) ? rank_of(b) - rank_of(a)
                                    : strcmp(a->thing->name, b->thing->name);
}

GArray *contention_find(const Trial *trial, const char *message, bool in_one_host)
{
    GArray *all = array_new(sizeof(Contended), NULL);
    g_autoptr(GPtrArray) things = footprint_clashes(trial->own, trial->beside);
    size_t clashes = things->len;
    /* lanes does not see a private file being read. */
    Footprint *both[] = {trial->own, trial->beside};
    for (size_t i = 0; in_one_host && i < G_N_ELEMENTS(both); i++)
        TABLE_FOREACH(both[i], name, thing)
            if (((Thing *)thing)->is_private && !g_hash_table_contains(both[1 - i], name))
                g_ptr_array_add(things, thing);
    for (size_t i = 0; i < things->len; i++) {
        const Thing *thing = things->pdata[i];
        Contended contended = {thing, i < clashes, mentions(message, thing)};
        if ((in_one_host || !thing->is_private) && rank_of(&contended) > 0)
            g_array_append_val(all, contended);
    }
    g_array_sort(all, likeliest_first);
    size_t kept = 0;
    while (kept < MIN(all->len, MOST_NAMED) && rank_of(&g_array_index(all, Contended, kept)) ==
                                                   rank_of(&g_array_index(all, Contended, 0)))
        kept++;
    return g_array_set_size(all, kept);
}
