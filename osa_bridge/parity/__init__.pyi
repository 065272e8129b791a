from .api import assert_parity as assert_parity
from .api import compare as compare
