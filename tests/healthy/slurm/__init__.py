"""Healthy fleets in Slurm."""
