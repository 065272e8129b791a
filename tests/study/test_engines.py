"""One study, made by each engine."""

import numpy as np
import pytest

import osa_bridge
from tests.clinic import DESCRIBED, clinic

pytestmark = pytest.mark.r
KEY = ["method", "split", "subject"]


def study(out, **options):
    return osa_bridge.run(
        clinic(), **DESCRIBED, out=out, methods="lda,rf,nnet,shnb", splits=1, jobs=1, **options
    )


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    return study(tmp_path_factory.mktemp("native"), engine="native")


@pytest.mark.parametrize("tune_in", ["native", "r"])
def test_r_makes_the_native_choices_and_predictions(native, tmp_path, tune_in):
    in_r = study(tmp_path, engine="r", tune_in=tune_in)
    fits = in_r.fits.set_index("method")
    assert fits.at["nnet", "implementation"].startswith("nnet")
    assert ("native twin searched" in fits.at["nnet", "notes"]) == (tune_in == "native")
    assert in_r.predictions[KEY].equals(native.predictions[KEY])
    for table, column in (("predictions", "probability"), ("fits", "threshold")):
        np.testing.assert_allclose(*(r.table(table)[column] for r in (in_r, native)), atol=1e-6)

    new = clinic(20, seed=2)
    risks = (osa_bridge.predict(in_r, new, "rf", engine=e).risks for e in ("r", "native"))
    np.testing.assert_array_equal(*(each["probability"] for each in risks))
