"""The runs that a command stands for: each suite, in each variant, with each combination of a matrix."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from pathlib import Path

from msgspec.structs import replace

from evalspec.compiler.checks.where import check_condition
from evalspec.compiler.diagnostics import InvalidSuiteError, suggestion
from evalspec.compiler.discovery import check_paths
from evalspec.compiler.pipeline import Compilation, check_declared, check_suite
from evalspec.compiler.source.nodes import display_path
from evalspec.compiler.workspace import settled
from evalspec.errors import EvalspecError
from evalspec.plan import Plan, fingerprints
from evalspec.plan.planned_run import PlannedRun

MOST_COMBINATIONS = 100

Matrix = Mapping[str, Sequence[str]]


def plan_runs(
    paths: Sequence[Path],
    params: Mapping[str, str],
    variants: Sequence[str],
    matrix: Matrix,
    where: str | None = None,
) -> list[PlannedRun]:
    """A run that does not compile is among them, with its problem. With `variants`, only those run."""
    _check_matrix(matrix, params)
    suites = _suites(paths, {**params, **{name: values[0] for name, values in matrix.items()}})
    _check_names(variants, matrix, list(suites.values()))
    runs: list[PlannedRun] = []
    for path, whole in suites.items():
        chosen: dict[str | None, Compilation] = {
            name: each for name, each in whole.variants.items() if not variants or name in variants
        }
        # A suite that is broken may well have the variant.
        if not whole.variants and not (variants and whole.plan):
            chosen[None] = whole
        _check_stay_apart(chosen, params)
        for name, first in chosen.items():
            runs += _combinations(path, name, first, params, matrix)
    return runs if where is None else [_with_condition(run, where) for run in runs]


def _with_condition(run: PlannedRun, where: str) -> PlannedRun:
    try:
        check_condition(where, run.checked_plan())
    except EvalspecError as error:
        return replace(run, plan=None, problem=error)
    return run


def _check_matrix(matrix: Matrix, params: Mapping[str, str]) -> None:
    if both := matrix.keys() & params.keys():
        raise EvalspecError(f"`{min(both)}` is given to both --set and --matrix. Keep one.")
    count = prod(map(len, matrix.values()))
    if count > MOST_COMBINATIONS:
        raise EvalspecError(
            f"--matrix makes {count:,} combinations, and the most is {MOST_COMBINATIONS}. Give fewer values."
        )


def _suites(paths: Sequence[Path], params: Mapping[str, str]) -> dict[Path, Compilation]:
    named = [settled(path) for path in paths]
    if len(named) == 1 and not named[0].is_dir():
        return {named[0]: check_suite(named[0], params)}
    # `validate` follows a file to the suites that use it. A run is paid for, so only what is named runs.
    found = check_paths(named, params)
    suites = {path: each for path, each in found.items() if any(map(path.is_relative_to, named))}
    for path in named:
        if not any(file.is_relative_to(path) for each in suites.values() for file in each.files):
            raise EvalspecError(f"`{display_path(path)}` is only a part of other suites. Name those instead.")
    return suites


def _check_names(variants: Sequence[str], matrix: Matrix, suites: list[Compilation]) -> None:
    declared = {name for suite in suites for name in suite.declared_params}
    for name in matrix:
        if name not in declared and all(suite.root.entries for suite in suites):
            fix = suggestion(name, sorted(declared), "declare it under `params`, with a default")
            raise _refusal(f"--matrix names the unknown param `{name}`", fix)
    known = list(dict.fromkeys(name for suite in suites for name in suite.variants))
    for name in variants:
        if name not in known and all(suite.plan or suite.variants for suite in suites):
            fix = suggestion(name, known, "add `variants` to the suite, or leave out --variant")
            raise _refusal(f"there is no variant `{name}`", fix)


def _refusal(message: str, fix: str | None) -> EvalspecError:
    return EvalspecError(message, fix and f"{fix[0].upper()}{fix[1:]}{'' if fix.endswith('?') else '.'}")


def _check_stay_apart(chosen: Mapping[str | None, Compilation], params: Mapping[str, str]) -> None:
    """Two variants that --set has made the same would be paid for twice, and compared under false names."""
    seen: dict[str, tuple[str | None, Compilation]] = {}
    for name, each in chosen.items() if params else ():
        if each.plan is None:
            continue
        twin_name, twin = seen.setdefault(fingerprints(each.plan).plan, (name, each))
        if twin.root.get("params") != each.root.get("params"):
            raise EvalspecError(
                f"--set overrides the params that tell the variants `{twin_name}` and `{name}` apart. "
                "Leave it out, or choose one with --variant."
            )


def _combinations(
    path: Path, variant: str | None, first: Compilation, params: Mapping[str, str], matrix: Matrix
) -> Iterator[PlannedRun]:
    """`first` has the first value of each param. A suite runs once for a param that it does not declare."""
    axes = {name: values for name, values in matrix.items() if name in first.root.section("params")}
    combinations = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    compiled = [first, *(check_declared(path, {**params, **each}, variant) for each in combinations[1:])]
    secret = {name for each in compiled if each.plan and axes for name in _masked_params(each.plan)}
    for values, each in zip(combinations, compiled, strict=True):
        parts = [
            f"{name}=#{axes[name].index(value) + 1}" if name in secret else f"{name}={value}"
            for name, value in values.items()
        ]
        name = "+".join([variant, *parts] if variant else parts) or None
        yield PlannedRun(
            file=path,
            suite=str(each.root.get("name", path.stem)),
            variant=name,
            plan=replace(each.plan, variant=name) if each.plan else None,
            problem=None if each.plan else InvalidSuiteError(each.diagnostics),
            public_problem="\n".join(str(replace(found, source=None)) for found in each.diagnostics) or None,
        )


def _masked_params(plan: Plan) -> list[str]:
    from evalspec.compiler.masking import MASK, masked_plan

    return [name for name, value in masked_plan(plan).params.items() if value == MASK]
