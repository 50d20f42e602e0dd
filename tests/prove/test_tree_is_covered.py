"""The prover mirrors the simulator. These fail when the simulator gains something that the prover has not looked at."""

from plcgen.prove.encoding.vocabulary import is_known
from plcgen.sim.checking import tree


def test_every_node_of_the_tree_has_a_formula():
    kinds = [each for each in vars(tree).values() if isinstance(each, type)]
    nodes = [each for each in kinds if issubclass(each, tree.Value | tree.Statement)]
    assert len(nodes) > 20
    assert [each.__name__ for each in nodes if not is_known(each)] == ["Value", "Place", "Statement"]
