"""Users' own tables, read as they really save them. Nothing here needs a store."""
