/* The pieces that the XML reports are appended from. Any text is safe in them. */
#pragma once
#include <glib.h>
#include <stdint.h>

#define XML_WRITER_DECLARATION "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"

/* Starts a file that no reader of results takes in, followed by the run's id and "-->". */
#define XML_WRITER_SIGNATURE XML_WRITER_DECLARATION "<!--lanes run "

/* Appends ` name="value"`. */
void xml_writer_attribute(GString *out, const char *name, const char *value);

/* The same for a test's name in a TRX, which keeps its tabs and line breaks as VSTest's does. */
void xml_writer_test_name(GString *out, const char *name, const char *value);

/* The same for a time since the epoch. Always as wide: 2026-01-02T03:04:05.0000000+00:00. */
void xml_writer_time(GString *out, const char *name, int64_t usec);

/* The same for a duration, and for a whole number. */
void xml_writer_seconds(GString *out, const char *name, int64_t usec);
void xml_writer_number(GString *out, const char *name, int64_t number);

/* Appends an indented element that holds `text`, or nothing when that is empty. */
void xml_writer_element(GString *out, int indent, const char *name, const char *text);
