from .errors import InputError as InputError
from .errors import NotEstimableError as NotEstimableError
from .parity.api import compare as compare
from .results.export import export as export
from .results.store import load as load
from .study.api import replicate as replicate
from .study.api import run as run
from .study.predict import predict as predict
from .study.validate import validate as validate

__version__: str
