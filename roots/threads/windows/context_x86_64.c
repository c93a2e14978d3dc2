#include "roots/threads/windows/context.h"

#include "gc/os/windows/api.h"

#include <string.h>

// A compiler may keep the only pointer to an object in the upper part of a vector register. The
// system saves those as these features of XSAVE.
enum { YMM_UPPER_HALVES = 2, ZMM_UPPER_HALVES = 6, FURTHER_ZMM = 7 };
static const DWORD features[] = {YMM_UPPER_HALVES, ZMM_UPPER_HALVES, FURTHER_ZMM};

// CONTEXT_FULL, and CONTEXT_XSTATE, which MinGW's headers lack.
enum { PLAIN_PARTS = CONTEXT_AMD64 | 0x0b, FEATURE_PARTS = 0x40 };

// On processors with matrix registers, the system wants room for those too.
static _Alignas(64) char buffer[16 * TAM_KIB];

static void add_words(struct tam_thread *thread, const void *words, size_t bytes)
{
    tam_check(thread->register_count + bytes / sizeof(tam_word) <= TAM_REGISTER_WORDS);
    memcpy(thread->register_words + thread->register_count, words, bytes);
    thread->register_count += bytes / sizeof(tam_word);
}

static void copy_registers(struct tam_thread *thread, CONTEXT *context, bool has_features)
{
    thread->sp = (char *)context->Rsp;
    thread->register_count = 0;
    add_words(thread, &context->Rax, TAM_GENERAL_REGISTERS * sizeof context->Rax);
    add_words(thread, context->FltSave.XmmRegisters, sizeof context->FltSave.XmmRegisters);
    DWORD64 in_use = 0;
    if (has_features)
        GetXStateFeaturesMask(context, &in_use);
    for (size_t i = 0; i < TAM_COUNT(features); i++) {
        DWORD bytes = 0;
        const void *words =
            in_use >> features[i] & 1 ? LocateXStateFeature(context, features[i], &bytes) : NULL;
        if (words)
            add_words(thread, words, bytes);
    }
}

bool tam_context_read(struct tam_thread *thread)
{
    DWORD64 wanted = 0;
    for (size_t i = 0; i < TAM_COUNT(features); i++)
        wanted |= GetEnabledXStateFeatures() & UINT64_C(1) << features[i];
    DWORD bytes = sizeof buffer;
    CONTEXT *context;
    if (!InitializeContext(buffer, PLAIN_PARTS | (wanted ? FEATURE_PARTS : 0), &context, &bytes))
        return false;
    bool is_read = (!wanted || SetXStateFeaturesMask(context, wanted)) &&
                   GetThreadContext(thread->handle, context);
    if (is_read)
        copy_registers(thread, context, wanted);
    memset(buffer, 0, bytes); // It is in a data section, which is a root.
    return is_read;
}
