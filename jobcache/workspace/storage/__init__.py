"""A workspace's file and its Y.Doc.

The file holds the document as a log of Yjs updates, so any number of processes can share it: each applies
what the others have logged before it reads or edits. A peer's update is not trusted. `updates` and `nesting`
refuse one that would crash Yrs, the library under pycrdt, and `collisions` keeps what Yjs would drop when
two peers make the same thing. Reads skip whatever has the wrong shape.
"""
