"""Tables, figures and the page that holds them, made from a stored run."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
