"""The calls that users make, such as `Cache`. They join the broker, a device and the queries."""
