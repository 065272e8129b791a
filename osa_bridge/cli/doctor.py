"""`doctor`: check the installation with real fits."""

from concurrent.futures.process import BrokenProcessPool
from functools import partial
from importlib import import_module

import typer

from osa_bridge.r.installation import install_command, installation, problems_of_r, why_unavailable

_R_CHECKS = {
    "MASS": "LDA",
    "glmnet": "GlmnetCV",
    "randomForest": "RandomForest",
    "nnet": "Nnet",
    "mice": "Mice",
    "bnlearn": "TAN",
}


def doctor() -> None:
    """Check the installation: one real fit in each R package, and a native one."""
    native_works = not _failures("native", {"native engine": "RandomForest"})
    found = installation()
    if reason := why_unavailable():
        # A sound R without rpy2 means that the optional extra was left out, which is no fault.
        absent = found.rscript is None or not problems_of_r(found)
        _say("absent" if absent else "FAILED", f"R engine\n{reason}")
        if native_works:
            typer.echo("Until then, --engine native runs the whole study without R.")
        raise typer.Exit(0 if native_works and absent else 1)

    _say("found", f"R {found.versions['R']} in {found.home}")
    broken = _failures("r", _R_CHECKS)
    if "gRain" not in found.versions:
        _say("absent", "gRain, which is optional: TAN and SHNB use bnlearn's exact predictor.")
    if broken:
        command = install_command(broken, found.rscript)
        typer.echo(f"To install {', '.join(broken)} again, run: {command}")
    raise typer.Exit(0 if native_works and not broken else 1)


def _say(status: str, text: str) -> None:
    typer.echo(f"{status:8}{text}")


def _failures(engine: str, checks: dict[str, str]) -> list[str]:
    """Run each check in a child process, which a crashing R takes down in place of this one."""
    from osa_bridge.execution.runner import completed
    from osa_bridge.execution.workers import local_workers

    failed, calls = [], {name: partial(_fit, engine, fits) for name, fits in checks.items()}
    with local_workers(1) as child:
        for name, future in completed(calls, child):
            if error := future.exception():
                crashed = isinstance(error, BrokenProcessPool)
                _say(
                    "FAILED", f"{name}: {'the process crashed during a fit.' if crashed else error}"
                )
                failed.append(name)
            else:
                _say("ok", future.result())
    return failed


def _fit(engine: str, estimator: str) -> str:
    """Learn an obvious pattern, and return the name of what learnt it."""
    import numpy as np

    model = getattr(import_module(f"osa_bridge.{engine}"), estimator)()
    if "random_state" in model.get_params():
        model.set_params(random_state=1)
    y = np.arange(80) % 2
    X = np.random.default_rng(1).integers(0, 3, (80, 3)) + 2.0 * y[:, None]
    if estimator == "Mice":
        X[::7, 0] = np.nan
        sensible = np.isin(model.fit_transform(X), range(5)).all()
    else:
        sensible = model.fit(X, y).score(X, y) > 0.8
    if not sensible:
        raise ValueError("the fit ran, but its answer is wrong.")
    return f"{model.implementation} ({estimator})"
