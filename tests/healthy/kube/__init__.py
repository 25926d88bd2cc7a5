"""Healthy fleets in Kubernetes."""
