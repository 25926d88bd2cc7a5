"""The annotations and labels by which users speak to the sweep."""

from __future__ import annotations

KEEP = "noleak.cluster/keep"
EXPIRES = "noleak.cluster/expires"
OWNER = "noleak.cluster/owner"
ROLE = "noleak.cluster/role"

MIRROR_POD = "kubernetes.io/config.mirror"

# All other annotations are dropped as they are read.
ANNOTATIONS_READ = frozenset({KEEP, EXPIRES, OWNER, MIRROR_POD})
