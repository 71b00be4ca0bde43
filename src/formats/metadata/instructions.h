/* Private to metadata*.c: the instructions of a method's body (II.25.4, III). */
#pragma once
#include "formats/metadata/tables.h"

typedef struct {
    enum {
        INSTRUCTION_OTHER,
        INSTRUCTION_NEUTRAL, /* leaves the values on the stack as they are, or only converts one */
        INSTRUCTION_NUMBER,
        INSTRUCTION_ARGUMENT, /* loads the one with the index `number` */
        INSTRUCTION_LOAD,     /* of any other value, and takes none */
        INSTRUCTION_LOAD_FIELD,
        INSTRUCTION_STORE_FIELD,
        INSTRUCTION_POP, /* takes one value, and leaves none */
        INSTRUCTION_CALL,
        INSTRUCTION_NEW,
    } kind;
    double number;
    Token token; /* of a field or a method. It need not exist. */
    unsigned opcode;
    bool has_token; /* of any kind. That of a string has its offset for a row. */
} Instruction;

enum {
    OPCODE_CALL = 0x28,
    OPCODE_LDSTR = 0x72,
};

/* Empty for a method that has no body, or a damaged one. */
Span instructions_of(const Streams *streams, const Tables *tables, uint32_t method);

Instruction instruction_read(Span *code);
