import random

import numpy as np
import pytest
import xxhash

from competencerank.compiled import kernel
from competencerank.containers.dictionary import NOBODY, Dictionary
from competencerank.containers.keys import text_key
from competencerank.containers.table import DATED, KEYS, NUMBERED, Table, claim, find, remove
from competencerank.containers.texts import Texts


def test_keys_are_xxh64_so_that_stored_ones_stay_valid():
    rng = random.Random(0)
    for length in range(200):
        text = "".join(rng.choices("abé😀", k=length))
        assert text_key(text) == xxhash.xxh64_intdigest(text.encode())


def test_texts_survive_packing():
    strings = ["", "ann", "Zoë 😀", "a\x00b", "x" * 512]
    texts = Texts.unpack(*Texts.of(strings).select(np.arange(5)[::-1]).pack())
    assert texts.to_list() == strings[::-1]
    assert texts.key.tolist() == list(map(text_key, strings[::-1]))


def test_a_dictionary_keeps_numbers_and_reuses_released_ones():
    rng, dictionary, known = random.Random(0), Dictionary(), {}
    for turn in range(40):
        strings = [f"{rng.randrange(500) + 100 * turn}" * 9 for _ in range(300)]
        *numbers, nobody = dictionary.number(Texts.of(strings), np.array([*range(300), NOBODY], np.int32)).tolist()
        assert nobody == NOBODY
        assert numbers == [known.setdefault(*pair) for pair in zip(strings, numbers, strict=True)]
        known = {string: number for string, number in known.items() if rng.random() < 0.6}
        dictionary.keep_only(np.isin(np.arange(dictionary.size), list(known.values())))
        assert dictionary.texts.select(np.array(list(known.values()))).to_list() == list(known)
    assert dictionary.size < 800


@pytest.mark.parametrize("record", [KEYS, NUMBERED, DATED])
@pytest.mark.parametrize("high_bits", [0, 0xFFFFFFFF, None])
def test_a_table_keeps_its_keys_through_growth_and_removal_even_if_all_want_one_end(record, high_bits):
    rng, table, held = random.Random(0), Table.empty(record), set()
    for _ in range(30):
        new = {
            (rng.getrandbits(32) if high_bits is None else high_bits) << 32 | rng.getrandbits(31) + 1 for _ in range(20)
        }
        toggled = new | set(rng.sample(sorted(held), len(held) // 8))
        table, held = table.with_room(len(new)), held ^ toggled
        toggle(table, np.array(list(toggled), np.uint64))
        if rng.random() < 0.2:
            table, held = table.only(table.records["key"] % 5 != 0), {key for key in held if key % 5}
        assert sorted(table.records["key"][table.records["key"] != 0].tolist()) == sorted(held)
        assert table.size == len(held)


@kernel
def toggle(table, keys):
    for key in keys:
        place = find(table, key)
        if not claim(table, table.records[place], key):
            remove(table, place)
