from .api import assert_parity as assert_parity
from .api import compare as compare
from .functions import assert_same as assert_same
from .functions import compare_function as compare_function
