import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal

from osa_bridge import r
from osa_bridge.errors import InputError
from osa_bridge.r.installation import installation
from osa_bridge.r.session import call, evaluate

pytestmark = pytest.mark.r


@given(arrays(float, array_shapes(min_side=0, max_dims=3)))
def test_arrays_come_back_as_they_went(array):
    assert_array_equal(evaluate("x", x=array), array, strict=True)


def test_rows_stay_rows():
    assert evaluate("x[2, ]", x=np.arange(6).reshape(2, 3)).tolist() == [3, 4, 5]
    assert evaluate("matrix(1:4, 2)").tolist() == [[1, 3], [2, 4]]


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_text_is_data_and_never_code(text):
    assert evaluate("x", x=text) == [text]


def test_a_missing_yes_or_no_stays_missing():
    answers = pd.Series([True, None, False], dtype="boolean")
    assert evaluate("is.na(x)", x=answers).tolist() == [0, 1, 0]


def test_every_kind_of_na_comes_back_as_a_blank():
    back = evaluate("list(i = c(1L, NA), l = c(TRUE, NA), d = c(1, NA), s = c('NA', NA))")
    for kind in "ild":
        assert_array_equal(back[kind] + 0, [1, np.nan])
    assert back["s"] == ["NA", None]


def test_values_survive_a_collection_at_every_allocation():
    sent = {"m": np.eye(2), "b": np.array([True]), "s": np.array(["é", "b"]), "l": [1, "t", None]}
    model = evaluate("structure(list(7), class = 'model')")
    call("gctorture", True)
    try:
        back, content = call("list", sent, model).value
    finally:
        call("gctorture", False)
    assert (back["m"].tolist(), back["s"], back["l"][1]) == ([[1, 0], [0, 1]], ["é", "b"], ["t"])
    assert evaluate("m[[1]]", m=content) == 7


def test_warnings_belong_to_their_own_call(capfd):
    assert call("as.numeric", "a").warnings == ["NAs introduced by coercion"]
    assert call("sqrt", 4).warnings == []
    assert capfd.readouterr() == ("", "")


def test_an_error_is_raised_and_r_goes_on():
    with pytest.raises(r.RError, match=r"^no good$"):
        evaluate("stop('no good')")
    with pytest.raises(TypeError, match="set cannot cross"):
        evaluate("x", x=[{1}])
    assert evaluate("1 + 1") == 2


def test_a_seed_is_set_seed_whatever_ran_before():
    evaluate("suppressWarnings(RNGkind('Wichmann-Hill', sample.kind = 'Rounding'))")
    assert evaluate("sample(10, 3)", seed=42).tolist() == [1, 5, 10]
    with pytest.raises(InputError, match="seed"):
        evaluate("1", seed=2**31)


def test_threads_do_not_share_draws():
    def draw(seed):
        return evaluate("Sys.sleep(0.001); runif(1)", seed=seed).item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw, range(40))) == [draw(seed) for seed in range(40)]


def test_r_starts_on_first_use_even_in_a_thread_and_keeps_ctrl_c_ours(fresh_python):
    assert fresh_python("""
        import signal, sys, threading
        from osa_bridge import r
        r.LDA(), r.why_unavailable(), r.versions()
        print("rpy2" in sys.modules, "numba" in sys.modules)
        thread = threading.Thread(target=lambda: print(r.session.evaluate("6 * 7").item()))
        thread.start(), thread.join()
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            print("interrupted")
    """) == ["False", "False", "42.0", "interrupted"]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_stops_r_and_reaches_the_caller(fresh_python):
    assert fresh_python("""
        from osa_bridge.r.session import evaluate
        try:
            evaluate("tools::pskill(Sys.getpid(), 2); try(for (i in 1:1e8) i); finished <<- TRUE")
        except KeyboardInterrupt:
            print("interrupted", evaluate("exists('finished')").item())
    """) == ["interrupted", "False"]


def _start_up_files(folder):
    library = folder / "own"
    library.mkdir()
    (folder / ".Rprofile").write_text(f"options(meddled = 1); .libPaths('{library.as_posix()}')\n")
    (folder / ".Renviron").write_text("MEDDLED=1\n")
    return library


_INSPECT = """
    import os, signal
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    print(*r.session.evaluate("c(is.null(getOption('meddled')), Sys.getenv('MEDDLED') == '')"))
    print("own" in r.session.evaluate("basename(.libPaths())"))
    print("R_PROFILE_USER" in os.environ, signal.getsignal(signal.SIGINT) is signal.SIG_IGN)
"""


@pytest.mark.skipif(not Path(sys.prefix, "conda-meta").is_dir(), reason="needs conda's R")
def test_conda_needs_no_path_and_sees_no_other_library(fresh_python, tmp_path):
    library = str(_start_up_files(tmp_path))
    foreign = dict.fromkeys(["R_HOME", "R_LIBS", "R_LIBS_USER", "R_LIBS_SITE"], library)
    said = fresh_python("    from osa_bridge import r" + _INSPECT, PATH=os.defpath, **foreign)
    assert said == ["True", "True", "False", "False", "True"]


def test_outside_conda_a_profile_gives_its_library_and_nothing_else(fresh_python, tmp_path):
    library = _start_up_files(tmp_path)
    paths = ", ".join(repr(Path(path).as_posix()) for path in (library, *installation().libraries))
    with (tmp_path / ".Rprofile").open("a") as profile:
        profile.write(f".libPaths(c({paths}))\n")
    setup = (
        "    import osa_bridge.r.installation as i, osa_bridge.r as r; i._conda_home = lambda: None"
    )
    said = fresh_python(setup + _INSPECT, R_HOME=installation().home)
    assert said == ["True", "True", "True", "False", "True"]


def test_default_packages_are_there_whatever_the_environment_says(fresh_python):
    code = "from osa_bridge import r; print(r.session.evaluate('sd(1:3)').item())"
    assert fresh_python(code, R_DEFAULT_PACKAGES="methods") == ["1.0"]


_HOST = """
    import logging, os, sys
    logging.disable()
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    from rpy2 import robjects
    from osa_bridge import r
"""


def test_an_r_that_other_code_started_lends_no_option_library_or_function(fresh_python, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / ".Rprofile").write_text(
        "options(contrasts = c('contr.sum', 'contr.poly')); .libPaths(c('own', .libPaths()))\n"
        "factor <- function(...) stop('redefined')\n"
    )
    said = fresh_python(f"""{_HOST}
    ask = "c(getOption('contrasts')[[1]], basename(.libPaths()[1]) == 'own')"
    print(*r.session.evaluate(ask), *robjects.r(ask))
    print(r.LDA().fit([[0.0], [1], [4], [5]], [0, 0, 1, 1]).predict([[5]]).item())
    """)
    assert said == ["contr.treatment", "FALSE", "contr.sum", "TRUE", "1"]


def test_an_r_that_has_loaded_another_version_is_refused(fresh_python):
    assert fresh_python(f"""{_HOST}
    from osa_bridge.r.installation import installation
    robjects.r("invisible(loadNamespace('nnet'))")
    installation().versions["nnet"] = "0.1"
    try:
        r.session.evaluate("1")
    except r.RError as error:
        print("where osa_bridge uses 0.1" in str(error))
    """) == ["True"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_while_a_thread_is_in_r_does_not_hang(fresh_python):
    assert fresh_python("""
        import os, signal, threading, time
        from osa_bridge.r.session import evaluate
        threading.Thread(target=evaluate, args=["file.create('in'); Sys.sleep(0.3)"]).start()
        while not os.path.exists("in"):
            time.sleep(0.01)
        import warnings; warnings.simplefilter("ignore")
        if os.fork() == 0:
            signal.alarm(20)
            os._exit(int(evaluate("6 * 7").item()))
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """) == ["42"]
