"""From a researcher's file to a cleaned cohort: read, describe, clean, guard; or simulate one."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
