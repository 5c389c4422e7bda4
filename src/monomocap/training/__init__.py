"""Making lifters. Only this package imports torch."""

from monomocap.core.extras import needing_extras

# Whichever module is asked for, a missing extra is named here.
with needing_extras():
    import torch  # noqa: F401
