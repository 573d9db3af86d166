"""Enrichment tasks, and the roles that they make."""
