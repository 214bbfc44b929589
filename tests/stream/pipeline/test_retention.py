from competencerank_stream.backends.retention import displaced, is_kept


def test_dropping_what_each_board_displaces_leaves_the_boards_that_are_kept():
    kept, made = [], [*range(1, 140_000), *range(141_000, 141_300)]
    for seq in made:
        for gone in displaced(kept, seq):
            kept.remove(gone)
        kept.append(seq)
        if seq in (129, 1000, 139_999, 141_000, 141_299):
            assert kept == [one for one in made if one <= seq and is_kept(one, seq)]
