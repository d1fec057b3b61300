"""Puts the converted parts together as the files of a suite."""

from typing import Any

from evalspec.compiler.source.nodes import Node
from evalspec.importers.names import slug, unused
from evalspec.importers.promptfoo.assertions import Assertions, Scorer
from evalspec.importers.promptfoo.cases import Case
from evalspec.importers.promptfoo.conversion import Conversion
from evalspec.importers.promptfoo.prompts import read_prompts
from evalspec.importers.promptfoo.providers import Target, read_providers, target_of
from evalspec.importers.promptfoo.reader import RefusalError
from evalspec.importers.promptfoo.rows import Row
from evalspec.importers.promptfoo.transforms import Chain, chain_of
from evalspec.importers.yaml_text import yaml_text

_ROW_SCORER = "own_checks"
_LONGEST_IN_A_NAME = 60


def suite_files(conversion: Conversion, root: Node, default: Case, run: dict[str, Any]) -> dict[str, str]:
    reader, rows = conversion.reader, conversion.rows
    own_chains = [chain_of(row.case.transform) for row in rows.all]
    shared = own_chains[0] if len(set(own_chains)) == 1 else ()
    targets = _targets(conversion, root, shared)
    assertions = Assertions(conversion, {each.chain for each in targets.values()})
    scorers, checks = _checks(conversion, assertions, default, [each[len(shared) :] for each in own_chains])
    if reader.refusals:
        return {}
    written = list(rows.written())
    for cells, own in zip(written, checks, strict=True):
        cells |= {rows.checks_column: own} if own else {}
    if any(checks):
        scorer = {"type": "row_checks"} | (
            {} if rows.checks_column == "checks" else {"column": rows.checks_column}
        )
        scorers[_ROW_SCORER] = scorer | ({} if all(checks) else {"when": f"has(row.{rows.checks_column})"})
    if not scorers:
        raise RefusalError(root, "no test has an assertion, so there is nothing to gate on", "add one")
    has_code = any(
        each["type"] in ("javascript", "python") for own in [scorers.values(), *checks] for each in own
    )
    for options in (each.options for each in targets.values()):
        if has_code and options["type"] in ("http", "recorded"):
            # Code is given an object where the answer is one.
            options["data"] = f'{{"output": {options["answer"]}}}'
    dataset: dict[str, Any] = {"type": "file", "path": "rows.yaml"}
    dataset |= {"id": rows.id_column} if rows.id_column != "id" else {}
    dataset |= {"files": sorted(rows.file_columns)} if rows.file_columns else {}
    description = " ".join(str(root.get("description") or "").split())
    suite = {
        "evalspec": 1,
        "name": slug(description, "-") or slug(reader.folder.name, "-"),
        "description": description,
        "python_path": conversion.modules.python_path,
        "dataset": dataset,
        **_variants({name: each.options for name, each in targets.items()}),
        "defaults": assertions.graders.defaults,
        "scorers": scorers,
        "thresholds": dict.fromkeys(scorers, 1.0),
        "run": run,
    }
    files = {"suite.yaml": yaml_text({key: value for key, value in suite.items() if value})}
    return files | {"rows.yaml": yaml_text(written)} | conversion.files | conversion.modules.texts()


def _targets(conversion: Conversion, root: Node, shared: Chain) -> dict[str, Target]:
    reader, rows = conversion.reader, conversion.rows
    recorded = [row.case.recorded for row in rows.all]
    if any(recorded):
        if not all(recorded):
            node = next(filter(None, recorded))
            reader.refuse(
                node.label, "only some tests have a `providerOutput`", "move them to their own config"
            )
        return {"": Target({"type": "recorded", "answer": f"row.{rows.output_column}"}, shared)}
    listed = root.entries.get("providers") or root.entries.get("targets")
    if listed is None or not listed.value:
        reader.refuse(root, "the config has no `providers`", "add the one that you pass with `--providers`")
        return {}
    prompts, providers = read_prompts(conversion, root), read_providers(reader, listed)
    targets: dict[str, Target] = {}
    for provider in providers:
        taken = list(filter(provider.takes, prompts))
        if prompts and not taken:
            reader.refuse(
                provider.options["prompts"], "no prompt has one of these labels", "name one that has"
            )
        for prompt in taken:
            parts = [provider.name] * (len(providers) > 1) + [prompt.name] * (len(prompts) > 1)
            with reader.collecting():
                targets[unused("-".join(parts), targets, "-")] = target_of(
                    conversion, provider, prompt, shared
                )
    return targets


def _checks(
    conversion: Conversion, assertions: Assertions, default: Case, chains: list[Chain]
) -> tuple[dict[str, Scorer], list[list[Scorer]]]:
    """An assertion of `defaultTest` is a scorer of the suite if it is the same check for every row."""
    reader, rows = conversion.reader, conversion.rows.all
    is_alike = len(set(chains)) == 1 and all(
        not row.case.has_option("disableDefaultAsserts")
        and row.case.options.get("provider") is default.options.get("provider")
        for row in rows
    )
    scorers: dict[str, Scorer] = {}
    by_row = []
    for node in default.assertions:
        with reader.collecting():
            if not is_alike or assertions.varies(node, default.options.get("provider")):
                by_row.append(node)
                continue
            for scorer in assertions.scorers(node, Row(default, {}, {}), chains[0]):
                scorers[unused(_name(node), {*scorers, _ROW_SCORER, "all_scorers"})] = scorer
    checks: list[list[Scorer]] = [[] for _ in rows]
    for row, chain, own in zip(rows, chains, checks, strict=True):
        inherited = [] if row.case.has_option("disableDefaultAsserts") else by_row
        for node in inherited + row.case.assertions:
            with reader.collecting():
                for scorer in assertions.scorers(node, row, chain):
                    label = None if "function" in scorer else node.get("description") or node.get("metric")
                    own.append(scorer | ({"description": str(label)} if label else {}))
    return scorers, checks


def _name(node: Node) -> str:
    value = node.get("value")
    subject = value.rpartition("/")[2] if isinstance(value, str) and len(value) < _LONGEST_IN_A_NAME else ""
    name = slug(str(node.get("metric") or "")) or slug(f"{node.get('type')} {subject}")
    return f"check_{name}" if name[0].isdigit() else name.replace("icontains", "contains")


def _variants(targets: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The suite's target holds what all have in common, and each variant the rest."""
    first, *others = targets.values()
    if not others:
        return {"target": first}
    common = {key: value for key, value in first.items() if all(each.get(key) == value for each in others)}
    if "type" not in common:
        common = {}
    if any(key in each and key not in common for each in targets.values() for key in ("url", "base_url")):
        # A block with another host inherits no credentials.
        common = {key: value for key, value in common.items() if key not in ("api_key", "headers")}
    variants = {
        name: {"target": {key: value for key, value in each.items() if key not in common}}
        for name, each in targets.items()
    }
    return {"target": common, "variants": variants}
