"""anonlink's candidate generation, similarities, solvers and serialization, on finecomb.

`from finecomb.compat import anonlink` replaces `import anonlink`, which need not be installed.
"""

from finecomb.compat.anonlink import candidate_generation, serialization, similarities, solving

__all__ = ["candidate_generation", "serialization", "similarities", "solving"]
