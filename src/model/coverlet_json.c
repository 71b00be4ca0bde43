#include "model/coverlet_json.h"

#include "base/collections.h"

static void add_hits(json_t *own, const json_t *other)
{
    json_int_t hits = CLAMP(json_integer_value(own), 0, INT32_MAX) +
                      CLAMP(json_integer_value(other), 0, INT32_MAX);
    json_integer_set(own, MIN(hits, INT32_MAX));
}

static bool is_same_branch(const json_t *left, const json_t *right)
{
    for (const char *const *key = WORDS("Line", "Offset", "EndOffset", "Path", "Ordinal");
         *key != NULL; key++)
        if (json_get_integer(left, *key) != json_get_integer(right, *key))
            return false;
    return true;
}

/* Reports of one build list the same branches in the same order. */
static void merge_branches(json_t *own, json_t *other)
{
    size_t known = json_array_size(own), at = 0;
    for (EACH_ITEM(branch, other)) {
        json_t *same = NULL;
        for (size_t tried = 0; same == NULL && tried < known; tried++, at = (at + 1) % known)
            same = is_same_branch(json_array_get(own, at), branch) ? json_array_get(own, at) : NULL;
        if (same != NULL)
            add_hits(json_object_get(same, "Hits"), json_object_get(branch, "Hits"));
        else
            json_array_append(own, branch);
    }
}

void coverlet_json_merge(json_t *own, json_t *other)
{
    for (EACH_KEY(key, other)) {
        json_t *same = json_object_get(own, key);
        if (same == NULL)
            json_object_set(own, key, VALUE_AT(key));
        else if (json_is_integer(same))
            add_hits(same, VALUE_AT(key));
        else if (json_is_array(same))
            merge_branches(same, VALUE_AT(key));
        else
            coverlet_json_merge(same, VALUE_AT(key));
    }
}
