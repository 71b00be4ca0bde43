#include "schedule/ranking.h"

#include "base/collections.h"
#include "model/test.h"

#include <string.h>

#define SPARE_ROWS 4096

static void rank_clear(void *rank)
{
    g_free(((Rank *)rank)->name);
}

static int greatest_first(const void *left, const void *right, void *by_count)
{
    const Rank *a = left, *b = right;
    int64_t order =
        *(bool *)by_count && a->tests != b->tests ? b->tests - a->tests : b->usec - a->usec;
    order = order != 0 ? order : strcmp(a->name, b->name);
    order = order != 0 ? order : strcmp(a->suite, b->suite);
    return (order > 0) - (order < 0);
}

static void keep_greatest(GArray *rows, bool by_count, size_t most)
{
    g_array_sort_with_data(rows, greatest_first, &by_count);
    if (most > 0 && rows->len > most)
        g_array_set_size(rows, most);
}

static void add_methods(GArray *rows, const ClassDuration *class, Ranking ranking)
{
    TABLE_FOREACH(class->methods, name, value) {
        const MethodDuration *method = value;
        bool is_command = strcmp(class->name, class->suite) == 0;
        Rank row = {class->suite, test_full_name(is_command ? "" : class->name, name),
                    method->tests, method->usec};
        g_array_append_val(rows, row);
        if (ranking.most > 0 && !ranking.only_heavy && rows->len > 2 * ranking.most + SPARE_ROWS)
            keep_greatest(rows, ranking.by_count, ranking.most);
    }
}

static void add_class(GArray *rows, GHashTable *places, const ClassDuration *class, RankLevel level)
{
    const char *dot = strrchr(class->name, '.');
    g_autofree char *name = level == RANK_CLASSES ? g_strdup(class->name)
                            : dot != NULL         ? g_strndup(class->name, dot - class->name)
                                                  : g_strdup("(none)");
    g_autofree char *key = g_strconcat(class->suite, "\n", name, NULL);
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, key));
    if (place == 0) {
        Rank added = {class->suite, g_steal_pointer(&name)};
        place = g_array_append_val(rows, added)->len;
        g_hash_table_insert(places, g_steal_pointer(&key), GSIZE_TO_POINTER(place));
    }
    Rank *row = &g_array_index(rows, Rank, place - 1);
    row->tests += class->tests;
    row->usec += class->usec;
    row->cpu_usec += class->cpu_usec;
    row->peak_bytes = MAX(row->peak_bytes, class->peak_bytes);
}

static void keep_heavy(GArray *rows, int64_t total_usec)
{
    keep_greatest(rows, false, 0);
    size_t count = 0;
    for (int64_t usec = 0; count < rows->len && usec < total_usec / 100 * HEAVY_PERCENT; count++)
        usec += g_array_index(rows, Rank, count).usec;
    g_array_set_size(rows, count);
}

GArray *ranking_make(const Durations *durations, Ranking ranking)
{
    GArray *rows = array_new(sizeof(Rank), rank_clear);
    g_autoptr(GHashTable) places = table_by_text(NULL);
    for (size_t i = 0; i < durations->classes->len; i++) {
        if (ranking.level == RANK_TESTS)
            add_methods(rows, durations->classes->pdata[i], ranking);
        else
            add_class(rows, places, durations->classes->pdata[i], ranking.level);
    }
    if (ranking.only_heavy)
        keep_heavy(rows, ranking_total_usec(durations));
    keep_greatest(rows, ranking.by_count, ranking.most);
    return rows;
}

int64_t ranking_total_usec(const Durations *durations)
{
    int64_t usec = 0;
    for (EACH(ClassDuration, class, durations->classes))
        usec += class->usec;
    return usec;
}
