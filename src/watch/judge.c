#include "watch/judge.h"

#include "base/collections.h"
#include "watch/names.h"

#include <string.h>

/* Of one path, or of the new files below one folder. */
typedef struct {
    int chain, round; /* in which it last changed */
    int count;        /* of the rounds of that chain in which it has */
    int clean_after;  /* once more rounds than this are complete, one has left it alone */
    bool is_trusted, is_muted, was_muted;
} Record;

struct Judge {
    GHashTable *records;
    GHashTable *claimed_files, *claimed_folders;
    int chain, round, completed;
    bool is_at_rest;
};

Judge *judge_new(void)
{
    return NEW(Judge, table_by_text(g_free), table_by_text(NULL), table_by_text(NULL),
               .is_at_rest = true);
}

void judge_free(Judge *judge)
{
    g_hash_table_unref(judge->records);
    g_hash_table_unref(judge->claimed_files);
    g_hash_table_unref(judge->claimed_folders);
    g_free(judge);
}

void judge_begin_round(Judge *judge)
{
    judge->chain += judge->is_at_rest;
    judge->round++;
    judge->is_at_rest = false;
}

void judge_complete_round(Judge *judge)
{
    judge->completed++;
}

void judge_rest(Judge *judge)
{
    judge->is_at_rest = true;
}

void judge_claim(Judge *judge, const char *path, bool is_folder)
{
    g_hash_table_add(is_folder ? judge->claimed_folders : judge->claimed_files, g_strdup(path));
}

void judge_drop_claims(Judge *judge)
{
    g_hash_table_remove_all(judge->claimed_files);
    g_hash_table_remove_all(judge->claimed_folders);
}

static bool is_in_claimed_folder(const Judge *judge, const char *path)
{
    g_autofree char *folder = g_strdup(path);
    for (char *slash; (slash = strrchr(folder, '/')) != NULL;) {
        *slash = '\0';
        if (g_hash_table_contains(judge->claimed_folders, folder))
            return true;
    }
    return false;
}

static Record *record_of(Judge *judge, const char *key)
{
    if (!g_hash_table_contains(judge->records, key))
        g_hash_table_insert(judge->records, g_strdup(key), g_new0(Record, 1));
    return g_hash_table_lookup(judge->records, key);
}

static Reaction change_at_rest(Record *record)
{
    record->is_muted = false;
    record->is_trusted |= !record->was_muted;
    return REACT_CANCEL;
}

static Reaction change_in_round(const Judge *judge, Record *record, int cancels)
{
    if (record->chain != judge->chain)
        record->count = 0;
    record->count += record->round != judge->round;
    record->chain = judge->chain;
    record->round = judge->round;
    record->clean_after = judge->completed + 1;
    if (record->is_muted)
        return REACT_IGNORE;
    if (record->count <= cancels + JUDGE_QUEUES)
        return record->count <= cancels ? REACT_CANCEL : REACT_QUEUE;
    record->is_muted = record->was_muted = true;
    record->is_trusted = false;
    return REACT_MUTE;
}

Reaction judge_change(Judge *judge, const char *path, const char *origin)
{
    bool is_new = origin != NULL && !g_hash_table_contains(judge->records, path);
    bool is_source = name_is_source(path);
    /* A test that fills a folder claims all of it, though the user may have files there too. */
    bool is_suspect = !is_source && is_in_claimed_folder(judge, path);
    if (g_hash_table_contains(judge->claimed_files, path) || (is_new && is_suspect))
        return REACT_IGNORE;
    if (judge->is_at_rest)
        return change_at_rest(record_of(judge, path));
    /* No path has two slashes together. */
    g_autofree char *group =
        is_new ? g_strconcat(origin, is_source ? "//source" : "//", NULL) : NULL;
    Record *record = record_of(judge, is_new ? group : path);
    record->is_trusted |= judge->completed > record->clean_after && (!is_new || is_source);
    return change_in_round(judge, record,
                           is_suspect           ? 0
                           : record->is_trusted ? JUDGE_TRUSTED_CANCELS
                                                : JUDGE_CANCELS);
}
