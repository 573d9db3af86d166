"""Tracking, importing, finding and applying for jobs.

A job is a record in the document, which may name an ad by its link. `records.resolve` lays the record over
that ad's projection, and the `Tracker` keeps the resulting rows until either changes. The rest reads those
rows, and edits through the `Tracker`.
"""
