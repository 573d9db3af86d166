"""The guarded fetch, which is the only way out of a device."""
