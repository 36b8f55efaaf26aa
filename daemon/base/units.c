// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/units.h"

#include <time.h>

struct unit {
	const char *name;
	double size;
};

static const struct unit time_units[] = {
	{ "ns", 1 },   { "us", 1e3 },	{ "ms", 1e6 },	  { "s", 1e9 }, { "min", 60e9 },
	{ "m", 60e9 }, { "h", 3600e9 }, { "d", 86400e9 }, { NULL, 0 },
};

uint64_t clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

double wall_time(void)
{
	return (double)g_get_real_time() / 1e6;
}

uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		const uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

int parse_u64(const char *text, uint64_t *value)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &number, NULL))
		return fail(-EINVAL, "'%s' is not a whole number of 0 or more", text);
	*value = number;
	return 0;
}

int parse_double(const char *text, double *value)
{
	char *end;
	const double number = g_ascii_strtod(text, &end);

	if (end == text || *end || text[strspn(text, "0123456789+-.eE")] || !isfinite(number))
		return fail(-EINVAL, "'%s' is not a number such as 1234.5", text);
	*value = number;
	return 0;
}

int parse_percent(const char *text, double *value)
{
	g_autofree char *number = g_strndup(text, strlen(text) - g_str_has_suffix(text, "%"));

	return parse_double(number, value);
}

/* Reads one "30m" at *text, moves past it, and gives its nanoseconds or NAN. */
static double take_duration_part(const char **text)
{
	const size_t digits = strspn(*text, "0123456789.");
	g_autofree char *number = g_strndup(*text, digits);
	const char *name = *text + digits;
	const size_t letters = strcspn(name, "0123456789.");
	double amount;

	*text = name + letters;
	if (parse_double(number, &amount) < 0)
		return NAN;
	for (const struct unit *unit = time_units; unit->name; unit++)
		if (strlen(unit->name) == letters && !strncmp(unit->name, name, letters))
			return amount * unit->size;
	return NAN;
}

int parse_duration(const char *text, uint64_t *ns)
{
	const char *rest = text;
	double total;

	if (parse_double(text, &total) == 0) {
		total *= 1e9;
	} else {
		total = take_duration_part(&rest);
		while (*rest)
			total += take_duration_part(&rest);
	}
	if (!(total >= 0 && total < 4e18))
		return fail(-EINVAL, "'%s' is not a duration such as 250ms, 10s, 5m, 1h30m or 7d",
			    text);
	*ns = (uint64_t)llround(total);
	return 0;
}

/* Three significant digits, or more where the whole part has more. */
static struct formatted format_with(double value, bool whole, const char *suffix)
{
	struct formatted out = { "-" };
	const double size = fabs(value);

	if (!isfinite(value))
		return out;
	if (size == 0)
		snprintf(out.text, sizeof(out.text), "0%s", suffix);
	else if (size >= 1e15 || size < 1e-4)
		snprintf(out.text, sizeof(out.text), "%.2e%s", value, suffix);
	else if (size >= 99.95 || (whole && value == rint(value)))
		snprintf(out.text, sizeof(out.text), "%.0f%s", value, suffix);
	else
		snprintf(out.text, sizeof(out.text), "%#.3g%s", value, suffix);
	return out;
}

/* In the largest unit that the value fills. */
static struct formatted format_scaled(double value, const struct unit *units)
{
	const struct unit *unit = units;

	while (unit[1].name && fabs(value) >= unit[1].size * 0.9995)
		unit++;
	return format_with(value / unit->size, unit == units, unit->name);
}

struct formatted format_number(double value)
{
	return format_with(value, true, "");
}

struct formatted format_count(double value)
{
	static const struct unit units[] = {
		{ "", 1 }, { "k", 1e3 }, { "M", 1e6 }, { "G", 1e9 }, { "T", 1e12 }, { NULL, 0 },
	};

	return format_scaled(value, units);
}

struct formatted format_bytes(double bytes)
{
	static const struct unit units[] = {
		{ " B", 1 },	    { " KiB", 0x1p10 }, { " MiB", 0x1p20 },
		{ " GiB", 0x1p30 }, { " TiB", 0x1p40 }, { NULL, 0 },
	};

	return format_scaled(bytes, units);
}

struct formatted format_ns(double ns)
{
	static const struct unit small[] = {
		{ " ns", 1 }, { " us", 1e3 }, { " ms", 1e6 }, { " s", 1e9 }, { NULL, 0 },
	};

	if (ns == 0)
		return (struct formatted){ "0" };
	if (fabs(ns) >= 36000e9)
		return format_with(ns / 3600e9, false, " h");
	if (fabs(ns) >= 600e9)
		return format_with(ns / 60e9, false, " min");
	return format_scaled(ns, small);
}

struct formatted format_clock(double seconds, int decimals)
{
	const double scale = pow(10, decimals), rounded = round(fmax(0, seconds) * scale) / scale;
	const double minutes = floor(rounded / 60);
	const struct formatted tail = format_text("%0*.*f", decimals ? decimals + 3 : 2, decimals,
						  rounded - 60 * minutes);

	if (minutes < 60)
		return format_text("%.0f:%s", minutes, tail.text);
	return format_text("%.0f:%02.0f:%s", floor(minutes / 60), fmod(minutes, 60), tail.text);
}

struct formatted format_time(double unix_seconds)
{
	struct formatted out = { "-" };
	struct tm fields;

	if (!(fabs(unix_seconds) < 1e11))
		return out;

	const time_t whole = (time_t)unix_seconds;

	if (gmtime_r(&whole, &fields))
		strftime(out.text, sizeof(out.text), "%Y-%m-%d %H:%M:%S", &fields);
	return out;
}

struct formatted format_exact(double value)
{
	struct formatted out;

	for (int digits = 15; digits <= 17; digits++) {
		snprintf(out.text, sizeof(out.text), "%.*g", digits, value);
		if (strtod(out.text, NULL) == value)
			break;
	}
	return out;
}

struct formatted format_text(const char *format, ...)
{
	struct formatted out;
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(out.text, sizeof(out.text), format, arguments);
	va_end(arguments);
	return out;
}

struct formatted format_share(double percent)
{
	if (percent > 0 && percent < 0.05)
		return (struct formatted){ "<0.1%" };
	return format_known(percent > 0 && percent < 99.95 ? "%.1f%%" : "%.0f%%", percent);
}

struct formatted format_change(double percent)
{
	if (fabs(percent) < 1000)
		return format_text("%+.2f%%", percent);
	return format_known(fabs(percent) < 1e6 ? "%+.0f%%" : "%+.1e%%", percent);
}

struct base_unit base_unit_of(const char *unit)
{
	static const struct {
		const char *unit;
		struct base_unit base;
	} conversions[] = {
		{ "KiB", { "bytes", 1024 } },
		{ "sectors", { "bytes", 512 } },
		{ "us", { "ns", 1e3 } },
		{ "ms", { "ns", 1e6 } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(conversions); i++)
		if (!g_strcmp0(unit, conversions[i].unit))
			return conversions[i].base;
	return (struct base_unit){ unit, 1 };
}

struct formatted format_in_unit(double value, const char *unit)
{
	const char *per = strchrnul(unit = unit ?: "", '/');
	g_autofree char *amount = g_strndup(unit, (size_t)(per - unit));
	const struct base_unit base = base_unit_of(amount);

	if (isnan(value) || value == 0)
		return format_count(value);
	if (streq(base.name, "ns"))
		return format_text("%s%s", format_ns(value * base.factor).text, per);
	/* Sectors stay a count, as iostat and /proc/diskstats give them. */
	if (streq(base.name, "bytes") && !streq(amount, "sectors"))
		return format_text("%s%s", format_bytes(value * base.factor).text, per);
	if (streq(amount, "events"))
		unit = per;
	return format_text("%s%s%s", format_count(value).text, strchr("/%", *unit) ? "" : " ",
			   unit);
}
