#include "gc/os/settings.h"

#include "gc/os/files.h"
#include "gc/os/message.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

bool tam_is_word(const char *text, const char *word)
{
    text = skip_blanks(text);
    size_t length = strlen(word);
    return strncasecmp(text, word, length) == 0 && *skip_blanks(text + length) == 0;
}

const char *tam_read_digits(const char *text, size_t *value)
{
    const char *at = text;
    for (*value = 0; *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *at - '0', value))
            return NULL;
    return at == text ? NULL : at;
}

// Returns the bytes in a unit, or 0 for an unknown one.
static size_t unit_bytes(const char *unit)
{
    static const char prefixes[] = "kmgt";
    if (tam_is_word(unit, "") || tam_is_word(unit, "b") || tam_is_word(unit, "bytes"))
        return 1;
    const char *prefix = strchr(prefixes, *unit | ('a' - 'A'));
    unit++;
    if (prefix && (tam_is_word(unit, "") || tam_is_word(unit, "b") || tam_is_word(unit, "i") ||
                   tam_is_word(unit, "ib")))
        return TAM_KIB << (10 * (prefix - prefixes));
    return 0;
}

// Returns the nanoseconds in a unit, or 0 for an unknown one.
static size_t unit_ns(const char *unit)
{
    static const struct {
        const char *name;
        size_t ns;
    } units[] = {{"", 1000000},     {"ms", 1000000}, {"us", 1000},
                 {"\u00b5s", 1000}, {"ns", 1},       {"s", 1000000000}};
    for (size_t i = 0; i < TAM_COUNT(units); i++)
        if (tam_is_word(unit, units[i].name))
            return units[i].ns;
    return 0;
}

static size_t long_unit_ns(const char *unit)
{
    static const struct {
        const char *name;
        size_t seconds;
    } units[] = {{"", 1},     {"sec", 1},     {"second", 1},  {"seconds", 1},
                 {"m", 60},   {"min", 60},    {"minute", 60}, {"minutes", 60},
                 {"h", 3600}, {"hour", 3600}, {"hours", 3600}};
    for (size_t i = 0; i < TAM_COUNT(units); i++)
        if (tam_is_word(unit, units[i].name))
            return units[i].seconds * 1000000000;
    return unit_ns(unit);
}

// strtod would follow the locale's decimal point.
static bool parse_quantity(const char *text, size_t (*unit_of)(const char *), size_t *value)
{
    size_t whole = 0;
    text = skip_blanks(text);
    bool is_fraction = text[0] == '.' && text[1] >= '0' && text[1] <= '9';
    if (!is_fraction && !(text = tam_read_digits(text, &whole)))
        return false;
    double fraction = 0;
    double place = 1;
    if (*text == '.')
        for (text++; *text >= '0' && *text <= '9'; text++)
            fraction += (*text - '0') * (place /= 10);
    size_t unit = unit_of(skip_blanks(text));
    if (unit == 0 || (unit == 1 && fraction > 0) || __builtin_mul_overflow(whole, unit, &whole))
        return false;
    *value = whole + (size_t)(fraction * (double)unit);
    return true;
}

bool tam_read_interval(const char *text, uint64_t *ns)
{
    size_t value = 0;
    if (!parse_quantity(text, long_unit_ns, &value) || value == 0)
        return false;
    *ns = value;
    return true;
}

const char *tam_setting_text(const char *name)
{
    const char *text = tam_os_getenv(name);
    return text && *text ? text : NULL;
}

bool tam_setting_size(const char *name, size_t *bytes)
{
    const char *text = tam_setting_text(name);
    if (!text)
        return false;
    if (parse_quantity(text, unit_bytes, bytes))
        return true;
    tam_complain("ignoring %s=\"%.100s\": expected a size such as 65536, 512k, 64m, 64 MiB or 1.5G",
                 name, text);
    return false;
}

bool tam_setting_count(const char *name, size_t least, size_t most, size_t *count)
{
    const char *text = tam_setting_text(name);
    if (!text)
        return false;
    size_t value;
    const char *rest = tam_read_digits(skip_blanks(text), &value);
    if (rest && tam_is_word(rest, "") && value >= least && value <= most) {
        *count = value;
        return true;
    }
    tam_complain("ignoring %s=\"%.100s\": expected a whole number from %zu to %zu", name, text,
                 least, most);
    return false;
}

bool tam_read_flag(const char *text, bool *flag)
{
    static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    for (size_t i = 0; i < TAM_COUNT(words); i++) {
        if (tam_is_word(*text ? text : "1", words[i])) {
            *flag = i % 2;
            return true;
        }
    }
    return false;
}

bool tam_setting_flag(const char *name, bool *flag)
{
    const char *text = tam_os_getenv(name);
    if (!text)
        return false;
    if (tam_read_flag(text, flag))
        return true;
    tam_complain("ignoring %s=\"%.100s\": expected 1, on, yes or true, or 0, off, no or false",
                 name, text);
    return false;
}

bool tam_setting_duration(const char *name, uint64_t *ns)
{
    const char *text = tam_setting_text(name);
    if (!text)
        return false;
    size_t value = SIZE_MAX;
    if (tam_is_word(text, "off") || tam_is_word(text, "none") ||
        parse_quantity(text, unit_ns, &value)) {
        *ns = value;
        return true;
    }
    tam_complain("ignoring %s=\"%.100s\": expected a time such as 5, 2.5 ms or 500us, or none",
                 name, text);
    return false;
}
