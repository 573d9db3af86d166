"""The page, in real browsers. These tests are a package so that they can share one."""
