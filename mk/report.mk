# What the tests of the report and of top need.
TEST_PACKAGES += chromium firefox-esr tmux poppler-utils
