"""Classifying a job."""
