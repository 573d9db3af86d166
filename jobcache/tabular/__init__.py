"""Users' own tables, with no store.

People save tables in many ways, so every feature reads them here. `files` turns a file into rows of text
and finds the header, `columns` knows the usual headings, and `spellings` reads the values. `tables` puts
these together, and refuses what it can't read. `rows` is for callers that must keep every cell instead.
"""
