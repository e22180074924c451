"""The stages of the job as Beam transforms."""
