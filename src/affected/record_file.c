#include "affected/record_file.h"

#include "base/collections.h"
#include "base/hash.h"
#include "base/text.h"

#define HEADING "lanes records 1 " LANES_VERSION "\n"

enum {
    MORE_BITS = 0x80
};

/* The items of one kind that are to be written, each with its place among them. */
typedef struct {
    GPtrArray *items;
    GHashTable *places;
} Numbering;

static Numbering numbering_make(void)
{
    return (Numbering){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
}

static void numbering_clear(Numbering *numbering)
{
    g_ptr_array_unref(numbering->items);
    g_hash_table_unref(numbering->places);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Numbering, numbering_clear)

static unsigned number_of(Numbering *numbering, const void *item)
{
    void *place;
    if (g_hash_table_lookup_extended(numbering->places, item, NULL, &place))
        return GPOINTER_TO_UINT(place);
    g_hash_table_insert(numbering->places, (void *)item, GUINT_TO_POINTER(numbering->items->len));
    g_ptr_array_add(numbering->items, (void *)item);
    return numbering->items->len - 1;
}

static void put_number(GString *out, uint64_t number)
{
    for (; number >= MORE_BITS; number >>= 7)
        g_string_append_c(out, (char)(number | MORE_BITS));
    g_string_append_c(out, (char)number);
}

static void put_bytes(GString *out, const void *bytes, size_t length)
{
    put_number(out, length);
    g_string_append_len(out, length > 0 ? bytes : "", (gssize)length);
}

static int ascending(const void *left, const void *right)
{
    return (*(const unsigned *)left > *(const unsigned *)right) -
           (*(const unsigned *)left < *(const unsigned *)right);
}

/* Each place is written as its distance from the one before, which mostly takes one byte. */
static void put_set(GString *out, const GPtrArray *items, Numbering *numbering)
{
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(unsigned));
    for (EACH(const void, item, items))
        g_array_append_val(places, (unsigned){number_of(numbering, item)});
    g_array_sort(places, ascending);
    put_number(out, places->len);
    for (EACH_AT(const unsigned, place, places))
        put_number(out, *place - (place == (unsigned *)places->data ? 0 : place[-1]));
}

/* Each part numbers the items of the part that is read before it. */
GBytes *record_file_format(const Records *records)
{
    g_auto(Numbering) used = numbering_make(), traces = numbering_make(), inputs = numbering_make(),
                      names = numbering_make();
    GString *parts[] = {g_string_new(NULL), g_string_new(NULL), g_string_new(NULL),
                        g_string_new(NULL), g_string_new(NULL)},
            *out = parts[4];
    put_number(out, g_hash_table_size(records->by_test));
    TABLE_FOREACH(records->by_test, key, record) {
        put_number(out, GPOINTER_TO_SIZE(key));
        put_number(out, number_of(&used, record));
    }
    size_t length = 0;
    const void *listing =
        records->listing != NULL ? g_bytes_get_data(records->listing, &length) : NULL;
    put_bytes(out, listing, length);
    if (length > 0)
        put_number(out, number_of(&used, records->discovery));

    put_number(out = parts[3], used.items->len);
    for (EACH(const Record, record, used.items)) {
        int64_t numbers[] = {record->has_failed, record->is_skipped, record->at, record->flaky_at,
                             record->mended_at};
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            put_number(out, numbers[i]);
        put_set(out, record->traces, &traces);
    }
    put_number(out = parts[2], traces.items->len);
    for (EACH(const Trace, trace, traces.items)) {
        put_bytes(out, trace->fault, trace->fault != NULL ? strlen(trace->fault) : 0);
        put_set(out, trace->fault == NULL ? trace->inputs : NULL, &inputs);
    }
    put_number(out = parts[1], inputs.items->len);
    for (EACH(const Input, input, inputs.items)) {
        uint64_t numbers[] = {input->kind, number_of(&names, input->name), input->key,
                              input->value};
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            put_number(out, numbers[i]);
    }
    put_number(out = parts[0], names.items->len);
    for (EACH(const char, name, names.items))
        put_bytes(out, name, strlen(name));

    out = g_string_new(HEADING);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_string_append_len(out, parts[i]->str, (gssize)parts[i]->len);
        g_string_free(parts[i], true);
    }
    uint64_t sum = hash_bytes(out->str, out->len, 0);
    return g_string_free_to_bytes(g_string_append_len(out, (const char *)&sum, sizeof sum));
}

typedef struct {
    const uint8_t *at, *end;
    bool is_damaged;
} Reader;

static uint64_t take_number(Reader *reader)
{
    uint64_t number = 0;
    for (unsigned shift = 0; reader->at < reader->end && shift < 64; shift += 7) {
        number |= (uint64_t)(*reader->at & ~MORE_BITS) << shift;
        if (*reader->at++ < MORE_BITS)
            return number;
    }
    reader->is_damaged = true;
    return 0;
}

/* Of things that take a byte or more. */
static size_t take_count(Reader *reader)
{
    uint64_t count = take_number(reader);
    reader->is_damaged |= count > (size_t)(reader->end - reader->at);
    return reader->is_damaged ? 0 : count;
}

static char *take_text(Reader *reader)
{
    size_t length = take_count(reader);
    reader->at += length;
    return g_strndup((const char *)reader->at - length, length);
}

static void *item_at(Reader *reader, const GPtrArray *items, uint64_t place)
{
    reader->is_damaged |= place >= items->len;
    return reader->is_damaged ? NULL : items->pdata[place];
}

static void take_set(Reader *reader, const GPtrArray *all, GPtrArray *set)
{
    uint64_t place = 0;
    for (size_t left = take_count(reader); left > 0; left--)
        g_ptr_array_add(set, item_at(reader, all, place += take_number(reader)));
}

static GPtrArray *take_inputs(Reader *reader, Records *records)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t left = take_count(reader); left > 0; left--) {
        g_autofree char *name = take_text(reader);
        g_ptr_array_add(names, (char *)g_intern_string(name));
    }
    GPtrArray *inputs = g_ptr_array_new();
    for (size_t left = take_count(reader); left > 0; left--) {
        uint64_t kind = take_number(reader);
        reader->is_damaged |= kind >= INPUT_KINDS;
        Input input = {kind % INPUT_KINDS, item_at(reader, names, take_number(reader))};
        input.key = take_number(reader);
        input.value = take_number(reader);
        g_ptr_array_add(inputs, (Input *)records_input(records, input));
    }
    return inputs;
}

static GPtrArray *take_records(Reader *reader, Records *records)
{
    g_autoptr(GPtrArray) inputs = take_inputs(reader, records), traces = g_ptr_array_new();
    for (size_t left = take_count(reader); left > 0; left--) {
        Trace *trace = records_add_trace(records);
        g_autofree char *fault = take_text(reader);
        if (fault[0] != '\0')
            trace_spoil(trace, fault);
        take_set(reader, inputs, trace->inputs);
        g_ptr_array_add(traces, trace);
    }
    GPtrArray *taken = g_ptr_array_new();
    for (size_t left = take_count(reader); left > 0; left--) {
        Record *record = records_add_record(records, 0);
        record->has_failed = take_number(reader) != 0;
        record->is_skipped = take_number(reader) != 0;
        int64_t *times[] = {&record->at, &record->flaky_at, &record->mended_at};
        for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
            *times[i] = (int64_t)(take_number(reader) & INT64_MAX);
        take_set(reader, traces, record->traces);
        g_ptr_array_add(taken, record);
    }
    return taken;
}

bool record_file_parse(GBytes *bytes, Records *records)
{
    size_t length;
    const uint8_t *start = g_bytes_get_data(bytes, &length);
    if (length < strlen(HEADING) + sizeof(uint64_t) || memcmp(start, HEADING, strlen(HEADING)) != 0)
        return false;
    Reader reader = {start + strlen(HEADING), start + length - sizeof(uint64_t)};
    uint64_t sum = hash_bytes(start, reader.end - start, 0);
    if (memcmp(reader.end, &sum, sizeof sum) != 0)
        return false;
    g_autoptr(GPtrArray) taken = take_records(&reader, records);
    g_autoptr(GHashTable) by_test = g_hash_table_new(NULL, NULL);
    for (size_t left = take_count(&reader); left > 0; left--) {
        void *key = GSIZE_TO_POINTER(take_number(&reader));
        g_hash_table_insert(by_test, key, item_at(&reader, taken, take_number(&reader)));
    }
    length = take_count(&reader);
    g_autoptr(GBytes) listing = g_bytes_new_from_bytes(bytes, reader.at - start, length);
    reader.at += length;
    Record *discovery = length > 0 ? item_at(&reader, taken, take_number(&reader)) : NULL;
    if (reader.is_damaged || reader.at != reader.end)
        return false;
    TABLE_FOREACH(by_test, key, record)
        records_assign(records, key, record);
    if (discovery != NULL)
        records_assign_discovery(records, discovery, listing);
    return true;
}
