"""The passes, in order. Each reports what is wrong, drops it and goes on, so one call finds every problem."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from evalspec.compiler.build.dataset import build_dataset
from evalspec.compiler.build.scorers import build_scorer, known_scorers
from evalspec.compiler.build.settings import python_path, run_settings
from evalspec.compiler.build.steps import build_step, unreported_fields
from evalspec.compiler.build.thresholds import Subjects, build_thresholds, check_can_fail
from evalspec.compiler.build.withheld import withheld_columns
from evalspec.compiler.checks.dataset_scan import DatasetScan
from evalspec.compiler.checks.languages import Languages, fields_read
from evalspec.compiler.diagnostics import Diagnostic, InvalidSuiteError, Position, listing, suggestion
from evalspec.compiler.row_checks.suite import with_check_columns
from evalspec.compiler.schema.applying import apply_schema
from evalspec.compiler.schema.keys import hoist_sections
from evalspec.compiler.source.extends import apply_defaults, load_suite
from evalspec.compiler.source.nodes import Node, Source, display_path
from evalspec.compiler.source.params import resolve_params
from evalspec.compiler.source.python_files import PythonFiles
from evalspec.compiler.source.variants import Overlay, take_variants
from evalspec.compiler.workspace import TooManyProblemsError, Workspace
from evalspec.errors import EvalspecError
from evalspec.language.expr import Type
from evalspec.language.expr.types import OBJECT
from evalspec.plan import Group, OptionPath, OrqSettings, Plan, Price
from evalspec.schemas import suite_schema

if TYPE_CHECKING:
    from evalspec.compiler.row_checks.column import CheckColumn


class Compilation(Struct):
    plan: Plan | None
    diagnostics: list[Diagnostic]
    files: frozenset[Path]
    """Every file that the suite names, found or not: what it extends, its data, prompts and code."""
    root: Node
    check_columns: "dict[str, CheckColumn]" = {}
    """By the name of their `row_checks` scorer."""
    variants_section: Node | None = None
    variants: "dict[str, Compilation]" = {}
    """If all were checked. `root` is then the first one's, and so is `plan` if all are valid."""

    @property
    def declared_params(self) -> set[str]:
        return {name for each in (self, *self.variants.values()) for name in each.root.section("params")}

    def locate(self, path: OptionPath) -> Position:
        """The place of the deepest key along `path` that is written, in whichever file has it."""
        node = self.root
        if path[:1] == ("variants",) and self.variants_section:
            node, path = self.variants_section, path[1:]
        for key in path:
            if isinstance(key, int) and isinstance(node.value, list) and key < len(node.value):
                node = node.value[key]
            elif isinstance(key, str) and key in node and not node[key].is_default:
                node = node[key]
            elif key != 0:
                break
        return node.label.source.position(node.label.start)


def compile_suite(
    path: str | os.PathLike[str], params: Mapping[str, Any] = {}, variant: str | None = None
) -> Plan:
    """A suite that has variants has a plan for each, so one must be named."""
    compilation = check_suite(path, params, variant)
    if compilation.plan is None:
        raise InvalidSuiteError(compilation.diagnostics)
    if compilation.variants:
        raise EvalspecError(f"{path} has variants. Name one: {listing(compilation.variants)}.")
    return compilation.plan


def check_suite(
    path: str | os.PathLike[str], params: Mapping[str, Any] = {}, variant: str | None = None
) -> Compilation:
    """Without `variant`, every variant is checked."""
    first, names = _check_one(Path(path), params, variant)
    if variant is not None or not names:
        return first
    variants = {names[0]: first} | {name: _check_one(Path(path), params, name)[0] for name in names[1:]}
    found: dict[Diagnostic, list[str]] = {}
    for name, each in variants.items():
        for diagnostic in each.diagnostics:
            found.setdefault(diagnostic, []).append(name)
    diagnostics = [
        each
        if having == names
        else replace(each, message=f"{each.message} (variant {listing(having, 'and')})")
        for each, having in found.items()
    ]
    files = frozenset().union(*(each.files for each in variants.values()))
    return replace(
        first, plan=None if found else first.plan, diagnostics=diagnostics, files=files, variants=variants
    )


def check_declared(path: Path, params: Mapping[str, Any], variant: str | None = None) -> Compilation:
    """With only those of the params that this suite declares."""
    found = check_suite(path, params, variant)
    declared = {name: value for name, value in params.items() if name in found.declared_params}
    return found if len(declared) == len(params) else check_suite(path, declared, variant)


def _check_one(path: Path, params: Mapping[str, Any], variant: str | None) -> tuple[Compilation, list[str]]:
    """The variant, by default the first, and the names of them all."""
    workspace = Workspace(path)
    root = plan = section = overlay = None
    variants: dict[str, Node] = {}
    with suppress(TooManyProblemsError):
        root = load_suite(workspace)
        if root is not None:
            section = root.entries.get("variants")
            variants = take_variants(workspace, root)
            variant = next(iter(variants), None) if variant is None else variant
            hoist_sections(workspace, root)
            if variant in variants:
                overlay = Overlay(root, variants[variant])
            elif variant is not None:
                fix = suggestion(variant, variants, "this suite has no `variants`")
                place = section.label if section else root.derive(None)
                workspace.report(place, "unknown-variant", f"there is no variant `{variant}`", fix)
            resolve_params(workspace, root, params)
            defaults = root.section("defaults")
            apply_defaults(workspace, root)
            apply_schema(workspace, root, suite_schema())
            if overlay:
                overlay.check_params_are_read(workspace)
            plan = _build_plan(workspace, root, defaults)
    if plan and variant:
        plan = replace(plan, variant=variant)
    own_file = display_path(workspace.path)
    diagnostics = sorted(workspace.diagnostics, key=lambda each: (each.file != own_file, each.position))
    root = root or Node(None, Source(workspace.path))
    files = frozenset(workspace.files)
    return Compilation(plan, diagnostics, files, root, workspace.check_columns, section), list(variants)


def _build_plan(workspace: Workspace, root: Node, defaults: dict[str, Node]) -> Plan | None:
    languages = Languages(workspace, root)
    languages.first_round()
    dataset = (
        build_dataset(workspace, root["dataset"], fields_read(root, "row")) if "dataset" in root else None
    )
    scan = DatasetScan(workspace, root, with_check_columns(workspace, root, dataset)) if dataset else None
    row_type: Type = scan.row_type if scan else OBJECT
    unreported = unreported_fields(root["target"]) if "target" in root else {}
    languages.second_round(row_type, unreported)
    if scan:
        scan.report_tests()

    files = PythonFiles(workspace, python_path(workspace, root))
    target = build_step(workspace, files, root["target"]) if "target" in root else None
    blocks = root.section("scorers")
    scorers = {name: build_scorer(workspace, files, block, unreported) for name, block in blocks.items()}
    if scan and scan.with_checks.are_present:
        from evalspec.compiler.row_checks.forms import Surroundings

        surroundings = Surroundings(workspace, files, defaults, row_type, unreported)
        workspace.check_columns = scan.with_checks.compile(surroundings, scorers)
    run = run_settings(workspace, root)
    subjects = Subjects(
        scorers=known_scorers(workspace, root, scorers),
        dataset=scan.dataset if scan else None,
        repeats=None if "run" in root and root["run"].faulty else run.repeats,
    )
    thresholds = build_thresholds(workspace, root, subjects)
    if not workspace.diagnostics:
        check_can_fail(workspace, root, thresholds, subjects)
    if workspace.diagnostics or scan is None or target is None:
        return None
    return Plan(
        name=root.get("name", workspace.path.stem),
        description=root.get("description"),
        folder=str(workspace.folder),
        file=workspace.path.name,
        params=workspace.params,
        python_path=tuple(dict.fromkeys(map(workspace.relative, files.python_path))),
        files=tuple(sorted(map(workspace.relative, workspace.files))),
        dataset=scan.dataset,
        target=target,
        withheld=withheld_columns(root, row_type, has_row_checks=bool(workspace.check_columns)),
        scorers=scorers,
        row_checks={name: each.planned() for name, each in workspace.check_columns.items()},
        groups={
            name: Group(where=each.get("where"), by=each.get("by"))
            for name, each in root.section("groups").items()
        },
        thresholds=thresholds,
        run=run,
        prices={model: Price(**price) for model, price in root.get("prices", {}).items()},
        orq=OrqSettings(**root.get("orq", {})),
    )
