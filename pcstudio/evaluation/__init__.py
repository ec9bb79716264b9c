"""Scoring models on data sets, calibrating their confidence, and reporting the results."""
