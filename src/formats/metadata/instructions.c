#include "formats/metadata/instructions.h"

#include <string.h>

enum {
    FORMAT_MASK = 3,
    FORMAT_TINY = 2,
    FORMAT_FAT = 3,
    FAT_HEADER_SIZE = 12,
};

enum {
    LDARG_0 = 0x02,
    LDARG_S = 0x0E,
    LDC_I4_M1 = 0x15,
    LDC_I4_S = 0x1F,
    LDC_I4 = 0x20,
    LDC_I8 = 0x21,
    LDC_R4 = 0x22,
    LDC_R8 = 0x23,
    BR = 0x38,
    SWITCH = 0x45,
    LEAVE = 0xDD,
    PREFIX = 0xFE,
};

/* Ranges of opcodes. Any other has no operand, and is INSTRUCTION_OTHER. */
static const struct {
    uint16_t first, last;
    uint8_t operand_size, kind;
} opcodes[] = {
    {0x00, 0x00, 0, INSTRUCTION_NEUTRAL}, /* nop */
    {LDARG_0, 0x05, 0, INSTRUCTION_ARGUMENT},
    {0x06, 0x09, 0, INSTRUCTION_LOAD}, /* ldloc */
    {0x0A, 0x0D, 0, INSTRUCTION_POP},  /* stloc */
    {LDARG_S, LDARG_S, 1, INSTRUCTION_ARGUMENT},
    {0x0F, 0x0F, 1, INSTRUCTION_LOAD}, /* ldarga.s */
    {0x10, 0x10, 1, INSTRUCTION_POP},  /* starg.s */
    {0x11, 0x12, 1, INSTRUCTION_LOAD}, /* ldloc.s, ldloca.s */
    {0x13, 0x13, 1, INSTRUCTION_POP},  /* stloc.s */
    {0x14, 0x14, 0, INSTRUCTION_LOAD}, /* ldnull */
    {LDC_I4_M1, 0x1E, 0, INSTRUCTION_NUMBER},
    {LDC_I4_S, LDC_I4_S, 1, INSTRUCTION_NUMBER},
    {LDC_I4, LDC_I4, 4, INSTRUCTION_NUMBER},
    {LDC_I8, LDC_I8, 8, INSTRUCTION_NUMBER},
    {0x22, 0x22, 4, INSTRUCTION_LOAD}, /* ldc.r4 */
    {LDC_R8, LDC_R8, 8, INSTRUCTION_NUMBER},
    {0x26, 0x26, 0, INSTRUCTION_POP},
    {0x27, 0x27, 4}, /* jmp */
    {0x28, 0x28, 4, INSTRUCTION_CALL},
    {0x29, 0x29, 4}, /* calli */
    {0x2B, 0x37, 1}, /* short branches */
    {0x38, SWITCH, 4},
    {0x67, 0x6E, 0, INSTRUCTION_NEUTRAL}, /* conv */
    {0x6F, 0x6F, 4, INSTRUCTION_CALL},
    {0x70, 0x71, 4},                   /* cpobj, ldobj */
    {0x72, 0x72, 4, INSTRUCTION_LOAD}, /* ldstr */
    {0x73, 0x73, 4, INSTRUCTION_NEW},
    {0x74, 0x75, 4}, /* castclass, isinst */
    {0x79, 0x79, 4}, /* unbox */
    {0x7B, 0x7C, 4, INSTRUCTION_LOAD_FIELD},
    {0x7D, 0x7D, 4, INSTRUCTION_STORE_FIELD},
    {0x7E, 0x7F, 4, INSTRUCTION_LOAD},    /* ldsfld */
    {0x80, 0x81, 4},                      /* stsfld, stobj */
    {0x8C, 0x8D, 4},                      /* box, newarr */
    {0x8F, 0x8F, 4},                      /* ldelema */
    {0xA3, 0xA5, 4},                      /* ldelem, stelem, unbox.any */
    {0xC2, 0xC2, 4},                      /* refanyval */
    {0xC6, 0xC6, 4},                      /* mkrefany */
    {0xD0, 0xD0, 4},                      /* ldtoken */
    {0xDD, 0xDD, 4},                      /* leave */
    {0xDE, 0xDE, 1},                      /* leave.s */
    {0xFE06, 0xFE07, 4},                  /* ldftn, ldvirtftn */
    {0xFE09, 0xFE0E, 2},                  /* arguments and locals past 255 */
    {0xFE12, 0xFE12, 1},                  /* unaligned. */
    {0xFE15, 0xFE15, 4, INSTRUCTION_POP}, /* initobj */
    {0xFE16, 0xFE16, 4},                  /* constrained. */
    {0xFE19, 0xFE19, 1},                  /* no. */
    {0xFE1C, 0xFE1C, 4},                  /* sizeof */
};

Span instructions_of(const Streams *streams, const Tables *tables, uint32_t method)
{
    Span body = pe_bytes_at(streams, tables_cell(tables, METHOD_ADDRESS, method));
    uint8_t first = span_peek(body);
    Span size = span_from(body, 4);
    Span code = (first & FORMAT_MASK) == FORMAT_TINY ? span_slice(body, 1, first >> 2)
                : (first & FORMAT_MASK) == FORMAT_FAT
                    ? span_slice(body, FAT_HEADER_SIZE, span_read(&size, 4))
                    : SPAN_BROKEN;
    return code;
}

static double number_of(unsigned opcode, uint64_t operand)
{
    double real;
    memcpy(&real, &operand, sizeof real);
    switch (opcode) {
    case LDARG_S:
        return (double)operand;
    case LDC_I4_S:
        return (int8_t)operand;
    case LDC_I4:
        return (int32_t)operand;
    case LDC_I8:
        return (double)(int64_t)operand;
    case LDC_R8:
        return real;
    default:
        return (int)opcode - (opcode < LDC_I4_M1 ? LDARG_0 : LDC_I4_M1 + 1);
    }
}

Instruction instruction_read(Span *code)
{
    unsigned opcode = span_read(code, 1);
    if (opcode == PREFIX)
        opcode = opcode << 8 | span_read(code, 1);
    size_t i = 0;
    while (i < G_N_ELEMENTS(opcodes) && opcodes[i].last < opcode)
        i++;
    if (i == G_N_ELEMENTS(opcodes) || opcodes[i].first > opcode)
        return (Instruction){INSTRUCTION_OTHER, .opcode = opcode};
    uint64_t operand = span_read(code, opcodes[i].operand_size);
    if (opcode == SWITCH)
        span_take(code, operand * 4);
    bool is_number = opcode == LDC_I4 || opcode == LDC_R4 || (opcode >= BR && opcode <= SWITCH) ||
                     opcode == LEAVE;
    return (Instruction){opcodes[i].kind, number_of(opcode, operand), token_unpack(operand), opcode,
                         opcodes[i].operand_size == 4 && !is_number};
}
