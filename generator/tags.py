"""Lists a program's tags, each as a variable that is named by its Python path."""

from __future__ import annotations

from itertools import islice

from plcgen.datatypes import BlockType
from plcgen.faults import isolated_paths
from plcgen.frozen import replace
from plcgen.generator.diagnostics import Code, Problems, Refusal
from plcgen.generator.frontend.isolation import fault_output
from plcgen.generator.ir.nodes import UINT, Units, Variable
from plcgen.protocol import FAULT_SUFFIX
from plcgen.published import published_by

MOST_NESTED_TAGS = 2000
# A program with settings has one more entry among its tags. It is no field, so its name is no Python path.
REFUSED_SETTINGS = "refused-settings"


def tags_of(program: BlockType, units: Units, problems: Problems) -> list[Variable]:
    published = list(islice(published_by(program), len(program.fields) + MOST_NESTED_TAGS + 1))
    declared = {owner: {v.name: v for v in units[owner].variables} for owner in {each.owner for each in published}}
    if len(nested := [each for each in published if each.through]) > MOST_NESTED_TAGS:
        message = f"the program's blocks have more than {MOST_NESTED_TAGS:,} settings and published outputs"
        remedy = "Keep such values in arrays of the program, and pass them to the blocks."
        at = next(v.position for v in units[program].variables if v.name == nested[-1].through[0][0].name)
        problems.add(Refusal(Code.LIMIT, message, remedy), at)
        problems.raise_if_any()
    tags = [replace(declared[each.owner][each.field.name], name=each.name) for each in published]
    outputs = {each.name: each for each in units[program].variables}
    tags += [replace(outputs[fault_output(path)], name=path + FAULT_SUFFIX) for path in isolated_paths(program)]
    if any(each.field.is_setting for each in published):
        doc = "Counts the values that were put back in a setting's registers, since power-up"
        tags.append(Variable(REFUSED_SETTINGS, UINT, "output", doc=doc, position=units[program].position))
    return tags
