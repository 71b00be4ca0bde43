#include "affected/records.h"

#include "base/collections.h"
#include "base/hash.h"

static unsigned input_hash(const void *data)
{
    const Input *input = data;
    return g_direct_hash(input->name) + (unsigned)(input->key + input->value) + input->kind;
}

static gboolean input_equal(const void *left, const void *right)
{
    const Input *a = left, *b = right;
    return a->kind == b->kind && a->name == b->name && a->key == b->key && a->value == b->value;
}

static void trace_free(void *data)
{
    Trace *trace = data;
    g_ptr_array_unref(trace->inputs);
    g_free(trace->fault);
    g_free(trace);
}

static void record_free(void *record)
{
    g_ptr_array_unref(((Record *)record)->traces);
    g_free(record);
}

Records *records_new(void)
{
    return NEW(Records, g_hash_table_new_full(input_hash, input_equal, g_free, NULL),
               g_ptr_array_new_with_free_func(trace_free),
               g_ptr_array_new_with_free_func(record_free), g_hash_table_new(NULL, NULL));
}

void records_free(Records *records)
{
    g_hash_table_unref(records->inputs);
    g_ptr_array_unref(records->traces);
    g_ptr_array_unref(records->records);
    g_hash_table_unref(records->by_test);
    g_clear_pointer(&records->listing, g_bytes_unref);
    g_free(records);
}

const Input *records_input(Records *records, Input input)
{
    Input *known = g_hash_table_lookup(records->inputs, &input);
    if (known == NULL)
        g_hash_table_add(records->inputs, known = g_memdup2(&input, sizeof input));
    return known;
}

Trace *records_add_trace(Records *records)
{
    Trace *trace = NEW(Trace, g_ptr_array_new());
    g_ptr_array_add(records->traces, trace);
    return trace;
}

Record *records_add_record(Records *records, int64_t at)
{
    Record *record = NEW(Record, g_ptr_array_new(), .at = at);
    g_ptr_array_add(records->records, record);
    return record;
}

void trace_spoil(Trace *trace, const char *fault)
{
    if (trace->fault == NULL)
        trace->fault = g_strdup(fault);
}

void *records_key(const char *test_name)
{
    return GSIZE_TO_POINTER(hash_text(test_name, 0));
}

void records_assign(Records *records, void *key, Record *record)
{
    Record *other = g_hash_table_lookup(records->by_test, key);
    Record *later = other != NULL && other->at > record->at ? other : record;
    later->flaky_at = MAX(record->flaky_at, other != NULL ? other->flaky_at : 0);
    g_hash_table_insert(records->by_test, key, later);
}

void records_assign_discovery(Records *records, Record *record, GBytes *listing)
{
    if (records->discovery != NULL && records->discovery->at > record->at)
        return;
    g_clear_pointer(&records->listing, g_bytes_unref);
    records->discovery = record;
    records->listing = g_bytes_ref(listing);
}
