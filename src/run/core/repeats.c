#include "run/core/repeats.h"

#include "base/collections.h"
#include "base/hash.h"

enum {
    WAS_RED = 1,
    ONE_RESULT = 2,
};

static size_t add_to(GHashTable *counts, void *key, size_t amount, size_t flag)
{
    size_t value = (GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key)) + amount) | flag;
    g_hash_table_insert(counts, key, GSIZE_TO_POINTER(value));
    return value;
}

static void take(Sink *sink, const Delivery *delivery)
{
    const Repeats *repeats = (Repeats *)sink;
    if (delivery->unit == NULL) {
        sink_pass_on(sink, delivery);
        return;
    }
    const TestFinished *result = &delivery->event->test_finished;
    void *key = GSIZE_TO_POINTER(hash_text(result->name, hash_text(result->suite, 0)));
    size_t reported = GPOINTER_TO_SIZE(g_hash_table_lookup(repeats->reported, key));
    GHashTable *again = g_hash_table_lookup(repeats->repeating, delivery->unit);
    bool is_repeat = again != NULL && add_to(again, key, 1, 0) <= reported / ONE_RESULT;
    if (is_repeat && (result->outcome != OUTCOME_FAILED || (reported & WAS_RED) != 0))
        return;
    add_to(repeats->reported, key, is_repeat ? 0 : ONE_RESULT, result_is_red(result) ? WAS_RED : 0);

    Event event = *delivery->event;
    g_autofree char *message =
        is_repeat ? g_strconcat("It had passed, and failed when its unit ran again to keep what it "
                                "shares in one host. It may have met what it had changed outside "
                                "its lane; the next run starts in one host.\n",
                                result->message, NULL)
                  : NULL;
    event.test_finished.message = is_repeat ? message : result->message;
    sink_pass_on(sink, &(Delivery){&event, delivery->to, delivery->test, delivery->unit});
}

Repeats repeats_make(void)
{
    return (Repeats){{take},
                     g_hash_table_new(NULL, NULL),
                     g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref)};
}

void repeats_clear(Repeats *repeats)
{
    g_hash_table_unref(repeats->reported);
    g_hash_table_unref(repeats->repeating);
}

void repeats_expect(Repeats *repeats, const GPtrArray *units)
{
    for (EACH(Unit, unit, units))
        g_hash_table_insert(repeats->repeating, unit, g_hash_table_new(NULL, NULL));
}
