#include "affected/record_file.h"

#include "base/collections.h"
#include "base/hash.h"

#include <string.h>

static Records *random_records(void)
{
    Records *records = records_new();
    for (int made = g_test_rand_int_range(1, 6); made > 0; made--) {
        Trace *trace = records_add_trace(records);
        for (int left = g_test_rand_int_range(0, 30); left > 0; left--) {
            Input input = {g_test_rand_int_range(0, INPUT_KINDS),
                           g_intern_string(g_test_rand_bit() ? "{tree}/\xFF\n" : ""),
                           (uint64_t)g_test_rand_int() << g_test_rand_int_range(0, 33),
                           g_test_rand_int_range(0, 3)};
            g_ptr_array_add(trace->inputs, (Input *)records_input(records, input));
        }
        trace_spoil(trace, g_test_rand_int_range(0, 5) == 0 ? "it uses a server" : NULL);
        Record *record = records_add_record(records, g_test_rand_int_range(1, INT32_MAX));
        record->has_failed = g_test_rand_bit();
        record->mended_at = g_test_rand_int_range(0, 300);
        g_ptr_array_extend(record->traces, records->traces, NULL, NULL);
        for (int left = g_test_rand_int_range(1, 4); left > 0; left--)
            g_hash_table_insert(records->by_test, GINT_TO_POINTER(g_test_rand_int_range(0, 12)),
                                record);
        g_autoptr(GBytes) listing = g_bytes_new("a\0b", 4);
        if (g_test_rand_bit())
            records_assign_discovery(records, record, listing);
    }
    return records;
}

/* The same whatever the order of its inputs and traces. */
static uint64_t digest_of(const Record *record)
{
    uint64_t sum =
        record == NULL ? 0 : record->at * 1000 + record->mended_at * 2 + record->has_failed;
    for (EACH(const Trace, trace, record != NULL ? record->traces : NULL)) {
        uint64_t own = 0;
        for (EACH(const Input, input, trace->inputs))
            own += hash_text(input->name, input->key * 64 + input->value * 16 + input->kind);
        sum += trace->fault != NULL ? hash_text(trace->fault, 0) : hash_text("", own);
    }
    return sum;
}

static void test_round_trip(void)
{
    for (int round = 0; round < 300; round++) {
        g_autoptr(Records) written = random_records(), read = records_new();
        g_autoptr(GBytes) bytes = record_file_format(written);
        g_assert_true(record_file_parse(bytes, read));
        g_assert_cmpuint(g_hash_table_size(read->by_test), ==, g_hash_table_size(written->by_test));
        TABLE_FOREACH(written->by_test, key, record)
            g_assert_cmpuint(digest_of(g_hash_table_lookup(read->by_test, key)), ==,
                             digest_of(record));
        g_assert_cmpuint(digest_of(read->discovery), ==, digest_of(written->discovery));
        g_assert_true(written->listing == NULL || g_bytes_equal(read->listing, written->listing));
    }
}

static void test_later_record_wins(void)
{
    for (int round = 0; round < 300; round++) {
        g_autoptr(Records) first = random_records(), second = random_records(),
                           both = records_new();
        g_autoptr(GBytes) one = record_file_format(first), other = record_file_format(second);
        g_assert_true(record_file_parse(one, both) && record_file_parse(other, both));
        TABLE_FOREACH(both->by_test, key, record) {
            const Record *a = g_hash_table_lookup(first->by_test, key),
                         *b = g_hash_table_lookup(second->by_test, key);
            g_assert_cmpint(((Record *)record)->at, ==,
                            MAX(a != NULL ? a->at : 0, b != NULL ? b->at : 0));
        }
    }
}

/* With its checksum made right again, only the reader's own checks stand in the way. */
static void test_damage(void)
{
    int refused = 0;
    for (int round = 0; round < 3000; round++) {
        g_autoptr(Records) written = random_records(), read = records_new();
        g_autoptr(GByteArray) bytes = g_bytes_unref_to_array(record_file_format(written));
        bytes->data[g_test_rand_int_range(0, (int)bytes->len)] ^= g_test_rand_int_range(1, 256);
        g_autoptr(GBytes) damaged = g_bytes_new(bytes->data, bytes->len);
        g_assert_false(record_file_parse(damaged, read));
        uint64_t sum = hash_bytes(bytes->data, bytes->len - sizeof sum, 0);
        memcpy(bytes->data + bytes->len - sizeof sum, &sum, sizeof sum);
        g_autoptr(GBytes) forged = g_bytes_new(bytes->data, bytes->len);
        bool is_read = record_file_parse(forged, read);
        refused += !is_read;
        g_assert_true(is_read ||
                      (g_hash_table_size(read->by_test) == 0 && read->discovery == NULL));
    }
    g_assert_cmpint(refused, >, 500);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/record-file/round-trip", test_round_trip);
    g_test_add_func("/record-file/later-record-wins", test_later_record_wins);
    g_test_add_func("/record-file/damage", test_damage);
    return g_test_run();
}
