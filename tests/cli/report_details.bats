#!/usr/bin/env bats
# From a report's headline to its details, in browsers; the steps are in tests/browser/details.py.

load helper

check() {
	need_program "${2:-chromium}"
	python3 -B "$TOP/tests/browser/details.py" "$1"
}

@test "the longest stalls are those of the view, and lead to their cgroup's sample" {
	check stalls_lead_to_the_timeline
}

@test "choosing a cgroup draws its samples at the same zoom, and --scope opens with it" {
	check cgroups_have_timelines
}

@test "a comparison has cgroups, each run's samples and each side's stalls, and no harmless losses" {
	check a_comparison_has_them_too
}

@test "a cgroup's waits are zero before the first, and odd names in a stall stay text" {
	check a_cgroup_is_zero_until_its_first_event
}

@test "choosing the workload draws its own series" {
	check the_workload_has_timelines
}

@test "a day of ten cgroups is under 10 MB, and zooming gives a spike's value and second" {
	check a_day_fits_and_keeps_its_spike
}

@test "a comparison over a numeric tag opens with curves that have R's intervals" {
	need_program Rscript
	check a_sweep_opens_with_its_curve
}

@test "the keyboard reaches marks, samples, cells and frames" {
	check the_keyboard_reaches_everything
}

@test "a tap shows a dot, a mark or a sample, and no table hides a column from a phone" {
	check a_finger_reaches_everything
}

@test "paper has the values, events and frames, and no page that is nearly blank" {
	need_program pdftotext
	check paper_has_what_hovering_shows
}

@test "Firefox draws a report, and unpacks a cgroup's samples" {
	check firefox_draws_and_zooms firefox-esr
}

@test "a mail on the workload gives it no zeros for what is measured in cgroups alone" {
	parted_runs test.db
	run -0 reclaimscope report 4 --scope :workload --format text
	lacks "$output" "Stall time:"
}

@test "a mail on one cgroup has its figures, and its profile alone" {
	recording readtwice
	run -0 reclaimscope report 5 --scope /rt/c3 --format text
	contains "$(squeezed "$output")" "cgroup:/rt/c3 ============= Stall time: $(sql "SELECT printf('%.2f s', value / 1e9)
		FROM totals WHERE run_id = 5 AND scope = 'cgroup:/rt/c3' AND metric = 'reclaim.memcg.ns'")"
	contains "$output" "Of the processes in /rt/c3 only."
	run -1 reclaimscope report 5 --scope /nowhere -o page.html
	contains "$output" "no scope of run 5 matches '/nowhere'"
}
