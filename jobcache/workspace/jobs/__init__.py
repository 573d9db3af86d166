"""Tracking, finding and applying for jobs."""
