from .density import DBSCAN as DBSCAN
from .density import CutClusterClassify as CutClusterClassify
from .density import DensityThreshold as DensityThreshold
from .graph import CkNN as CkNN
from .graph import Spectral as Spectral
from .selection import Choice as Choice
from .selection import search as search
