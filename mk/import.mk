# The tests of import read what these programs really print.

TEST_PACKAGES += procps sysstat hyperfine fio sysbench stress-ng redis-tools redis-server time
