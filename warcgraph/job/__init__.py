"""The stages of the job as plain functions."""
