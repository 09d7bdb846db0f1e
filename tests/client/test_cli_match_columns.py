"""nearjoin match, on tables whose columns once misled it."""

import random

from test_cli_match import PEOPLE, TRUE_PAIRS, Matching, cells_in, copies, pairs_marked, word

NAMES = [
    "Anna",
    "Brian",
    "Clara",
    "David",
    "Emma",
    "Frank",
    "Grace",
    "Henry",
    "Irene",
    "Jack",
    "Karen",
    "Louis",
]


class MisleadingColumns(Matching):
    def test_phone_numbers_with_one_area_code_are_no_ids(self) -> None:
        numbers = random.Random(1).sample(range(1000, 10000), 50)
        rows = [{"id": f"p{i}", "phone": f"212-555-{number}"} for i, number in enumerate(numbers)]
        rows += [{"id": f"q{i}", "phone": f"(212) 555 {number}"} for i, number in enumerate(numbers[:10])]
        self.assertEqual(pairs_marked(cells_in(self.match(rows))), copies(10))

    def test_amounts_do_not_hide_the_people(self) -> None:
        dice = random.Random(2)
        for count in (10, 100):
            with self.subTest(count):
                rows = [
                    row | {f"amount{i}": str(dice.randrange(10**4)) for i in range(count)} for row in PEOPLE
                ]
                for row in rows:
                    row["first"] = NAMES[int(row["id"][1:]) % len(NAMES)]
                found = pairs_marked(cells_in(self.match(rows)))
                self.assertLessEqual(found, TRUE_PAIRS)
                self.assertGreater(len(found), 35)

    def test_companies_are_not_named_by_their_account_managers(self) -> None:
        dice = random.Random(3)
        names = [f"{word(dice)} {word(dice)}" for _ in range(200)]
        staff = [f"{name} {word(dice)}" for name in NAMES[:8]]
        rows = [{"id": f"p{i}", "company": f"{name} Ltd"} for i, name in enumerate(names)]
        rows += [{"id": f"q{i}", "company": f"{name} Limited"} for i, name in enumerate(names[:40])]
        rows = [row | {"manager": dice.choice(staff)} for row in rows]
        self.assertEqual(pairs_marked(cells_in(self.match(rows))), copies(40))
