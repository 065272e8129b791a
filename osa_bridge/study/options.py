"""From what the user asked for to checked settings, and the manifest that records them."""

from collections.abc import Collection, Sequence

from osa_bridge import r
from osa_bridge.cohort import fingerprint
from osa_bridge.cohort.model import Cleaned, Codebook
from osa_bridge.errors import InputError
from osa_bridge.execution.versions import versions
from osa_bridge.modelling.encoding import refuse_ambiguous_names
from osa_bridge.modelling.factories import check_classifier, source_digest
from osa_bridge.modelling.procedure import procedure
from osa_bridge.modelling.registry import METHODS, classifiers, is_users_own, method_for, suited
from osa_bridge.results.manifest import Command, Manifest, MethodInfo, Settings
from osa_bridge.results.schema import Engine
from osa_bridge.study.rules import rule_methods
from osa_bridge.wording import one_of

Names = str | Sequence[str] | None

MOST_SPLITS = 1_000


def split_names(names: Names) -> list[str]:
    listed = names.split(",") if isinstance(names, str) else names or ()
    return list(dict.fromkeys(name.strip() for name in listed if name.strip()))


def some_of(what: str, names: Names, valid: Collection[str]) -> tuple[str, ...]:
    """The named choices in their usual order, or all of them if none is named."""
    chosen = {one_of(what, name, valid) for name in split_names(names)}
    return tuple(name for name in valid if name in chosen or not chosen)


def choose_engine(engine: str) -> Engine:
    engine = one_of("engine", engine, ("auto", "r", "native"))
    if engine == "native":
        return "native"
    reason = r.why_unavailable()
    if reason and engine == "r":
        raise InputError(f"{reason} Or run without R: --engine native")
    return "native" if reason else "r"


def check_share(option: str, value: float | None) -> None:
    if value is not None and not 0 < value < 1:
        raise InputError(
            f"{option} is a share between 0 and 1, such as 0.05 for 5%, not {value:g}."
        )


def check_prevalence(prevalence: float | None, grades: Sequence[str]) -> None:
    check_share("--prevalence", prevalence)
    if prevalence and grades:
        raise InputError(
            "--prevalence is one share, and cannot say how common each grade is. Leave it out, "
            "or study one cut with --positive."
        )


def _choose_methods(
    named: list[str], primary: str | None, protocol: str, *, graded: bool
) -> tuple[str, ...]:
    usable = suited(graded)
    if not named:
        named = [name for name in usable if protocol == "standard" or METHODS[name].in_paper]
    named = list(dict.fromkeys([*named, primary] if primary else named))
    for name in named:
        if is_users_own(name):
            check_classifier(name)
        elif name in METHODS and name not in usable:
            needs = "two classes, not --grades" if graded else "an outcome with --grades"
            raise InputError(f"The method {name} needs {needs}.")
    return some_of("method", named, [*usable, *filter(is_users_own, named)])


def choose_settings(
    codebook: Codebook,
    *,
    protocol: str,
    engine: str = "auto",
    tune_in: str = "native",
    methods: Names = None,
    subsets: Names = None,
    splits: int = 10,
    seed: int = 1,
    sensitivity: float = 0.9,
    prevalence: float | None = None,
    primary: str | None = None,
    split_by: str | None = None,
    by: Names = None,
) -> Settings:
    protocol = one_of("protocol", protocol, ("paper", "standard"))
    grades, target = codebook.grades, codebook.target
    if protocol == "paper" and primary:
        raise InputError("The paper's protocol selects no model. Leave out --primary.")
    if not 1 <= splits <= MOST_SPLITS:
        raise InputError(f"--splits must be between 1 and {MOST_SPLITS:,}, not {splits}.")
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}.")
    check_share("--sensitivity", sensitivity)
    check_prevalence(prevalence, grades)
    chosen = _choose_methods(split_names(methods), primary, protocol, graded=bool(grades))
    primary = one_of("classifier", primary, classifiers(chosen)) if primary else None
    if protocol == "standard":
        refuse_ambiguous_names(codebook.variables)
    settings = Settings.model_validate(
        {
            "protocol": protocol,
            "methods": chosen,
            "subsets": some_of("subset", subsets, codebook.subsets),
            "tune_in": one_of("engine to tune in", tune_in, ("native", "r")),
            "engine": choose_engine(engine),
            "splits": splits,
            "seed": seed,
            "sensitivity": sensitivity,
            "prevalence": prevalence,
            "primary": primary,
            "by": split_names(by),
            "split_by": split_by,
            "grades": grades,
            "cuts": target.positive if grades and target and target.measured else grades[1:],
        }
    )
    if settings.tune_in == "r" and settings.engine != "r":
        raise InputError("--tune-in r needs the R engine. Use it with --engine r.")
    return settings


def new_manifest(command: Command, cleaned: Cleaned, settings: Settings) -> Manifest:
    codebook, own = cleaned.labelled.codebook, list(filter(is_users_own, settings.methods))
    graded = bool(settings.grades)
    methods = {name: method_for(name).for_outcome(graded) for name in (*METHODS, *own)}
    return Manifest(
        command=command,
        data_name=codebook.title,
        data_hash=fingerprint(cleaned, strata=list(filter(None, [settings.split_by]))),
        synthetic=codebook.synthetic,
        seed=settings.seed,
        settings=settings,
        methods={name: MethodInfo(**vars(method)) for name, method in methods.items()}
        | rule_methods(codebook),
        procedure=() if command == "compare" else procedure(settings),
        versions=versions(settings.engine) | {name: source_digest(name) for name in own},
    )
