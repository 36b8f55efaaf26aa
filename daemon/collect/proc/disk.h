/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

enum device_kind {
	DEVICE_PARTITION,
	DEVICE_VIRTUAL,
	DEVICE_HARDWARE
};

/* By a device's link in sysfs. One that has none is taken for a partition. */
enum device_kind device_kind_at(const char *link);
