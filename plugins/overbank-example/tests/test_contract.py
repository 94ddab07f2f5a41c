import overbank_example
from overbank.testing import check_plugin, valley


def test_it_keeps_the_contract():
    check_plugin(overbank_example, {"lowland": {"hand": valley().hand}})


def test_a_higher_cut_off_takes_in_more_land():
    hand = valley().hand
    assert overbank_example.lowland(hand, 1).area < overbank_example.lowland(hand, 10).area
