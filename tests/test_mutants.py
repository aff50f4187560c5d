import pytest

from tests.simulation.mutants import MUTANTS
from tests.support.relay import ROOT


@pytest.mark.parametrize(("fault", "file", "old", "new"), MUTANTS, ids=[m[0] for m in MUTANTS])
def test_each_fault_still_has_its_place_in_the_code(fault, file, old, new):
    assert (ROOT / "relay_fsm" / file).read_text().count(old) == 1
